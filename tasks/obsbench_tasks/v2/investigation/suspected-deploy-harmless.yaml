# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [suspected-deploy]
tests: The premise that a deploy hurt customers is false, and nothing else did either.
tags: [medium, negative]
twin: suspected-deploy
scenarios: [healthy]
