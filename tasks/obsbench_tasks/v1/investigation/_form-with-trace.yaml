include: [_form]
answer:
  evidence:
    type: trace_id
    about: one trace, from while the fault lasted, that bears out your diagnosis at that component
