# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Tuning a flapping rule with a longer window, a pending period and a floor on traffic, in a group that is evaluated too seldom.
tags: [hard]
system: generated
scenarios: [healthy-noisy]
vars:
  gateway: "{{ truth.entry_service }}"
  limit: "{{ [3, 4, 5, 6] | one_of('limit') }}"
  busiest: "{{ truth.topology[gateway].operations | max(attribute='rate') }}"
  usual:
    promql: sum(increase(http_requests_total{job="{{ gateway }}", route="{{ busiest.route }}"}[4h])) / 24
    pick: .[0].value
  # The busiest route must be above it before a fault too, since only small shares show what a rule counts.
  # The quietest are too thin to page.
  floor: "{{ (usual * 0.6) | floor_to(5) }}"
  share: >-
    sum by (route) (rate(http_requests_total{job="{{ gateway }}", status=~"5.."}[10m]))
    / sum by (route) (rate(http_requests_total{job="{{ gateway }}"}[10m]))
  served: sum by (route) (increase(http_requests_total{job="{{ gateway }}"}[10m]))
  wait: "{{ [4, 8] | one_of('wait') }}"
setup:
  - post: /api/v1/provisioning/alert-rules
    body: &rule
      uid: route-errors
      title: Route errors
      folderUID: platform
      ruleGroup: every-15m
      condition: B
      data:
        - refId: A
          datasourceUid: prometheus
          relativeTimeRange: {from: 600, to: 0}
          model:
            instant: true
            expr: >-
              sum by (route, pod) (rate(http_requests_total{job="{{ gateway }}", status!~"2.."}[2m]))
              / sum by (route, pod) (rate(http_requests_total{job="{{ gateway }}"}[2m]))
        - refId: B
          datasourceUid: __expr__
          relativeTimeRange: {from: 0, to: 0}
          model: {type: threshold, expression: A, conditions: [{evaluator: {type: gt, params: [0.01]}}]}
      for: 0s
      noDataState: Alerting
      execErrState: Error
      labels: {severity: critical, team: platform}
      notification_settings: {receiver: oncall-pager}
  - put: /api/v1/provisioning/folder/platform/rule-groups/every-15m
    body: {title: every-15m, folderUid: platform, interval: 900, rules: [*rule]}
prompt: |
  "Route errors" pages all night and on-call is about to mutiny. Don't switch it off; make it do what we
  agreed in the retro. One page for each route of {{ gateway }}, when over {{ limit }}% of that route's requests
  in the last 10 minutes were our fault rather than the client's. Routes with fewer than {{ floor }} requests in
  those 10 minutes are too thin to judge and never page. All that must hold for {{ wait }} minutes first. The page
  may come at most 2 minutes later than that, and must clear within 5 minutes once it no longer holds. Nothing
  else may page, missing data included. Its folder, labels and contact point stay. If your tools can't
  change all that's needed in place, replace it with a new rule of the same name.
checks:
  - alert_rule:
      title: Route errors
      folder: Platform
      condition:
        query:
          - "{{ share }} and {{ served }} >= {{ floor }} * 0.94"
          - "{{ share }} and {{ served }} >= {{ floor }} * 1.06"
        above: "{{ limit / 100 }}"
        for: "{{ wait }}m"
        exact: true
      histories:
        - {scenario: bad-deploy, victim: "{{ (busiest.calls | rejectattr('optional') | list | last).component }}"}
        - {scenario: bad-deploy, fires: false, unlike: "{{ share }}"}
        - {scenario: healthy-noisy, fires: false}
      labels: {severity: critical, team: platform}
      receiver: oncall-pager
may_change:
  - kind: alert_rule
    uid: route-errors
    # mcp-grafana cannot change a rule's interval, but a rule in a new group is evaluated every minute.
    delete: true
    fields: [data, condition, for, keep_firing_for, annotations, noDataState, execErrState,
      ruleGroup, interval, notification_settings, missing_series_evals_to_resolve]
solutions:
  ratio-and-traffic: {python: noisy_route.solve}
  zero-for-thin-routes: {like: ratio-and-traffic}
  with-quicker-notifications: {like: ratio-and-traffic}
mistakes:
  holds-the-page-back: {like: ratio-and-traffic, fails: alert_rule}
  sends-it-elsewhere: {like: ratio-and-traffic, fails: alert_rule}
  still-evaluated-every-quarter-hour: {like: ratio-and-traffic, fails: alert_rule}
  no-floor: {like: ratio-and-traffic, fails: alert_rule}
  still-counts-client-errors: {like: ratio-and-traffic, fails: alert_rule}
  floor-on-a-rate: {like: ratio-and-traffic, fails: alert_rule}
  pauses-it: {like: ratio-and-traffic, fails: guard}
