# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# For an impact that `count` in edge.py measures, where either of two signals may be off.
mistakes:
  trust-the-counters: {when: "'unscraped-pod' in truth.telemetry_defects", like: diagnose, fails: impact}
  trust-the-line-count: {when: "'second-collector' in truth.telemetry_defects", like: diagnose, fails: impact}
