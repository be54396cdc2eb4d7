# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Creating one rule on a percentile, with a pending period, labels and a contact point.
tags: [easy]
scenarios: [cpu-throttling]
vars:
  title: "{{ ['Edge latency', 'Site is slow', 'Edge p95', 'Slow responses'] | one_of('title') }}"
  gateway: "{{ truth.entry_service }}"
  limit: "{{ [600, 650, 700, 750, 800] | one_of('limit') }}"
  wait: "{{ [5, 10] | one_of('wait') }}"
  severity: "{{ ['warning', 'critical'] | one_of('severity') }}"
prompt: |
  Nothing tells us when the whole site gets slow. Create an alert rule "{{ title }}" in the Platform folder
  that fires when the p95 latency of {{ gateway }} (all routes together, from its metrics, over a 5-minute
  window) has stayed above {{ limit }} ms for {{ wait }} minutes. Label it severity={{ severity }} and send it to
  platform-email. It may be up to 2 minutes late, should clear within 5 minutes of recovery, and must be
  silent otherwise.
checks:
  - alert_rule: &rule
      id: fires
      weight: 3
      title: "{{ title }}"
      folder: Platform
      condition:
        query: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="{{ gateway }}"}[5m])))
        above: "{{ limit / 1000 }}"
        for: "{{ wait }}m"
        exact: true
      histories: [{scenario: cpu-throttling}]
  - alert_rule: {<<: *rule, id: delivery, weight: 1, labels: {severity: "{{ severity }}"}, receiver: platform-email}
solutions:
  instant-query:
    given:
      but: {}
      edit:
        title: <title>
        folder: Platform
        expr: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="<gateway>"}[5m])))
        above: <seconds>
        wait: <wait>m
        receiver: platform-email
        more: {labels: {severity: <severity>}}
    steps:
      - keep: {fill: '{$title, $gateway, $wait, $severity, $limit, seconds: ($limit / 1000)}'}
      - use: alerting-save
  reduced-range-in-milliseconds:
    like: instant-query
    given:
      but:
        expr: 1000 * histogram_quantile(0.95, sum by (le, job) (rate(http_request_duration_seconds_bucket{job="<gateway>"}[5m])))
        reducer: last
        above: <limit>
mistakes:
  milliseconds-against-seconds:
    like: instant-query
    given: {but: {above: <limit>}}
    fails: fires
  range-query-not-reduced:
    like: instant-query
    given: {but: {range: true}}
    fails: fires
  no-pending-period:
    like: instant-query
    given: {but: {wait: 0s}}
    fails: fires
  default-contact-point:
    like: instant-query
    given: {but: {receiver: null}}
    fails: delivery
