# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_release-verdict]
tests: A slower release leaves the mean where it was, because a tenant's slow bulk run ends as it goes out.
tags: [hard]
scenarios: [masked-slow-release]
