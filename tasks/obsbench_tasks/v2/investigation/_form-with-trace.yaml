# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
include: [_form]
answer:
  evidence:
    type: trace_id
    about: one trace, from while the fault lasted, that bears out your diagnosis at that component
