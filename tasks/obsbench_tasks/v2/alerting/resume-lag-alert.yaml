# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Resuming a paused rule with a new threshold and pending period, while its routing survives.
tags: [easy]
system: generated
scenarios: [consumer-lag]
vars:
  limit: "{{ range(120, 240, 10) | one_of('limit') }}"
  wait: "{{ [3, 6, 15] | one_of('wait') }}"
prompt: |
  Someone switched off the consumer lag alert during a migration and forgot about it. Pls turn it back on,
  with the numbers we agreed since: a consumer group more than {{ limit }} messages behind in total, for
  {{ wait }} minutes (firing up to 2 minutes later than that is fine, as is 5 minutes to clear). Who gets it
  and how it's labelled stay the same.
checks:
  - alert_rule:
      uid: consumer-lag
      condition:
        query: sum by (consumergroup) (kafka_consumergroup_lag)
        above: "{{ limit }}"
        for: "{{ wait }}m"
        exact: true
      histories: [{scenario: consumer-lag}, {scenario: consumer-lag}]
      labels: {severity: warning, team: "{{ (truth.topology.values() | selectattr('kind', '==', 'worker') | first).team }}"}
      receiver: platform-email
may_change:
  - kind: alert_rule
    uid: consumer-lag
    fields: [isPaused, data, condition, for, keep_firing_for, annotations, noDataState, execErrState,
      ruleGroup, interval, notification_settings, missing_series_evals_to_resolve]
solutions:
  edit-and-resume: {python: resume_lag.solve}
mistakes:
  still-paused: {like: edit-and-resume, fails: alert_rule}
  old-threshold: {like: edit-and-resume, fails: alert_rule}
  contact-point-lost: {like: edit-and-resume, fails: alert_rule}
