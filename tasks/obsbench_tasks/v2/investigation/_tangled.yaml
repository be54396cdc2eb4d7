# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# For worlds in which a fault creeps, or its trigger is hidden behind a change that only coincides with it.
solutions:
  diagnose:
    given: {look_back: true, rule_out: true}
    steps: [{use: investigation-diagnose}, {use: investigation-look-again}, {use: investigation-trace}]
mistakes:
  the-annotated-change:
    when: fault and fault.twist in ("unannounced", "staged")
    like: diagnose
    given: {rule_out: false}
    fails: trigger
  onset-at-the-obvious-step:
    when: fault and fault.twist == "creeping" and fault.name in ("slow-query", "cache-stampede", "bad-zone")
    like: diagnose
    given: {look_back: false}
    fails: onset
  onset-in-the-last-six-hours:
    when: fault and fault.start < now - 25200
    like: diagnose
    answer: {onset: "$([$found.began, $now - 21600] | max | todate)"}
    fails: onset
  onset-at-the-dormant-revision:
    when: fault and fault.twist == "staged"
    like: diagnose
    answer: {onset: $($suspect.time | floor | todate)}
    fails: onset
  a-change-just-before-the-step:
    when: fault and fault.twist == "creeping"
    like: diagnose
    then:
      - keep: {change: '$changes | map(select(.trigger == "deploy" or .trigger == "config-change")) | map(select(.time > $found.began + 1200))[0]'}
    answer: {trigger: $($change.trigger), onset: $($change.time)}
    fails: trigger
