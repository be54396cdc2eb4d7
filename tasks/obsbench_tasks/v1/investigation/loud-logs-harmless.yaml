include: [loud-logs]
tests: A flood of error lines, a busy container and a burst of 404s add up to nothing wrong.
tags: [hard, negative]
twin: loud-logs
scenarios: [healthy-noisy]
