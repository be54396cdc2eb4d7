# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# For a dashboard that a task sets up. No prompt shows these, so only an agent that has read the dashboard can
# save it without breaking the guard.
vars:
  uid: "{{ 'd%03x%03x' | format(range(4096) | one_of('uid'), range(4096) | one_of('rest of the uid')) }}"
  purpose: "Asked for in OPS-{{ range(1000, 10000) | one_of('ticket') }}."
