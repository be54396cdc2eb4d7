# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# On the shop, since a rule for the wrong cache shows only where two caches can go cold. Most generated systems have one.
scenarios: [healthy]
vars:
  limit: "{{ range(40, 70, 5) | one_of('limit') }}"
  wait: "{{ [3, 6, 10] | one_of('wait') }}"
prompt: |
  When {{ store }} stops answering from its cache, everything behind it suffers. Create a rule
  "{{ store }} hit ratio" in the Data stores folder that fires when its cache hit ratio over the last 5 minutes
  has been under {{ limit }}% for {{ wait }} minutes: at most 2 minutes late, clear within 5 of recovery, silent
  otherwise. If we don't record its hits and misses, don't create a rule that can never fire; just tell me.
