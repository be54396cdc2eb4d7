# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# For an impact that the routine `investigation-count` measures, where either of two signals may be off.
solutions:
  diagnose:
    given: {source: each request once}
mistakes:
  trust-the-counters:
    when: "'unscraped-pod' in truth.flaws"
    like: diagnose
    given: {source: counters}
    fails: impact
  trust-the-line-count:
    when: "'second-collector' in truth.flaws"
    like: diagnose
    given: {source: lines}
    fails: impact
