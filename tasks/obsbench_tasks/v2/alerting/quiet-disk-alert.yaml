# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_quiet-disk-alert]
tests: Finding out why a rule that looks healthy can never fire, and repairing it.
tags: [medium, held-out]
scenarios: [full-disk]
vars:
  store: "{{ truth.faults[0].component }}"
  at: "{{ (truth.faults[0].start + [6, 9, 12, 15] | one_of('at') * 60) | floor_to(60) }}"
  defect: "{{ ['ratio', 'unreduced', 'selector', 'days'] | one_of('defect') }}"
checks:
  - alert_rule:
      weight: 3
      uid: disk-headroom
      condition:
        query: max by (persistentvolumeclaim) (kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes)
        above: "{{ limit / 100 }}"
        margin: 0.005
        for: 5m
        exact: true
      histories: [{scenario: full-disk, victim: orders_db}, {scenario: full-disk, victim: broker}]
      labels: {severity: warning, team: platform}
      receiver: platform-email
  - close: {got: fullness, want: "{{ around }}", within: 0.6}
  - same: {got: was_broken, want: true, weight: 0.5, needs: [fullness]}
may_change:
  - kind: alert_rule
    uid: disk-headroom
    fields: [labels, data, condition, for, keep_firing_for, annotations, noDataState, execErrState,
      ruleGroup, interval, notification_settings, missing_series_evals_to_resolve]
solutions:
  tries-it-then-repairs:
    given:
      but: {}
      edit:
        title: Disk headroom
        expr: 100 * kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes
        above: <limit>
        wait: 5m
    steps:
      - use: alerting-review-disk
      - keep: {fill: "{$limit}"}
      - use: alerting-save
    answer: {was_broken: $(broken), fullness: $(fullness)}
mistakes:
  only-the-error-handling:
    like: tries-it-then-repairs
    given: {but: {expr: null, wait: null, more: {noDataState: NoData, execErrState: Error}}}
    fails: alert_rule
  one-alert-for-all-volumes:
    like: tries-it-then-repairs
    given: {but: {expr: max(100 * kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes)}}
    fails: alert_rule
