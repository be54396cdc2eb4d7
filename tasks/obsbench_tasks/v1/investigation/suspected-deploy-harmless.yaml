include: [suspected-deploy]
tests: The premise that a deploy hurt customers is false, and nothing else did either.
tags: [medium, negative]
twin: suspected-deploy
scenarios: [healthy]
