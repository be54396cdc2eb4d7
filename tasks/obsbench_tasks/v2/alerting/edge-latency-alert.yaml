# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Creating one rule on a percentile, with a pending period, labels and a contact point.
tags: [easy]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [cpu-throttling]
vars:
  title: >-
    {{ ['Edge', 'Site', 'Front door', 'Storefront', 'Public API', 'Ingress'] | one_of('subject') }}
    {{ ['latency', 'p95 latency', 'is slow', 'response time', 'slowness', 'latency high', 'slow responses', 'p95 high']
    | one_of('title') }}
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
  instant-query: {python: edge_latency.solve}
  reduced-range-in-milliseconds: {like: instant-query}
mistakes:
  milliseconds-against-seconds: {like: instant-query, fails: fires}
  range-query-not-reduced: {like: instant-query, fails: fires}
  no-pending-period: {like: instant-query, fails: fires}
  default-contact-point: {like: instant-query, fails: delivery}
