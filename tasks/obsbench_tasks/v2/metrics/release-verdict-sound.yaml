# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_release-verdict]
tests: Clearing a sound release after which the mean and the tail grew, because a tenant with slow requests sends more.
tags: [hard, negative]
twin: release-verdict
scenarios: [masked-sound-release]
checks:
  - looked: {about: ["{{ service }}", "{{ route }}"], from: "{{ at }}"}
