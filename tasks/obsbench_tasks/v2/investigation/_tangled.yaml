# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# For worlds in which a fault creeps, or its trigger is hidden behind a change that only coincides with it.
# `findings` in report.py makes these mistakes.
mistakes:
  the-annotated-change: {when: 'fault and fault.course in ("unannounced", "staged")', like: diagnose, fails: trigger}
  onset-at-the-obvious-step:
    when: fault and fault.course == "creeping" and fault.name in ("slow-query", "cache-stampede", "bad-zone")
    like: diagnose
    fails: onset
  onset-in-the-last-six-hours: {when: fault and fault.start < now - 25200, like: diagnose, fails: onset}
  onset-at-the-dormant-revision: {when: fault and fault.course == "staged", like: diagnose, fails: onset}
  a-change-just-before-the-step: {when: fault and fault.course == "creeping", like: diagnose, fails: trigger}
