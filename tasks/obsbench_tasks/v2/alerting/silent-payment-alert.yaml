# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Repairing a rule whose metric no longer exists and whose no-data setting hid that.
tags: [medium]
system: generated
scenarios: [third-party-throttling]
vars:
  service: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  limit: "{{ [2, 2.25, 2.5, 2.75, 3] | one_of('limit') }}"
  wait: "{{ [2, 5] | one_of('wait') }}"
prompt: |
  We had a payments incident last week and the "Payment failures" alert never made a sound. Please repair
  that rule. It should fire when more than {{ limit }}% of the requests that {{ service }} served in the last 5
  minutes ended in a server error, going by its metrics, and that has lasted {{ wait }} minutes. Declined cards
  are business as usual. One alert for the whole service, to the same people as now, no more than 2 minutes
  late, cleared within 5 minutes of recovery, and nothing at other times.
checks:
  - alert_rule:
      uid: payment-failures
      condition:
        query: >-
          sum(rate(http_server_requests_seconds_count{job="{{ service }}", status=~"5.."}[5m]))
          / sum(rate(http_server_requests_seconds_count{job="{{ service }}"}[5m]))
        above: "{{ limit / 100 }}"
        for: "{{ wait }}m"
        exact: true
      histories:
        - {scenario: third-party-throttling, victim: "{{ truth.topology[service].dependencies[0] }}"}
        - {scenario: bad-deploy, victim: "{{ service }}"}
      labels: {severity: critical, team: "{{ truth.topology[truth.key_service].team }}"}
      receiver: oncall-pager
may_change:
  - kind: alert_rule
    uid: payment-failures
    fields: [labels, data, condition, for, keep_firing_for, annotations, noDataState, execErrState,
      ruleGroup, interval, notification_settings, missing_series_evals_to_resolve]
solutions:
  by-outcome: {python: silent_payment.solve}
  zero-when-absent: {like: by-outcome}
mistakes:
  counts-declined-cards: {like: by-outcome, fails: alert_rule}
  provider-errors-only: {like: by-outcome, fails: alert_rule}
  threshold-of-the-edge-rule: {like: by-outcome, fails: alert_rule}
