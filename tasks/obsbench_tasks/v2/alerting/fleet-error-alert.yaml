# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: One rule for every service, across every team's metric convention, that falls back on the callers' view of one that is idle or unscraped.
tags: [hard]
system: generated
scenarios: [bad-deploy]
vars:
  title: "{{ ['Service error ratio', 'Service is failing', 'Server errors by service'] | one_of('title') }}"
  limit: "{{ range(8, 17) | one_of('limit') }}"
  wait: "{{ [3, 6] | one_of('wait') }}"
  services: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | list }}"
  ours: "{{ services | map(attribute='name') | join('|') }}"
  own: >-
    {% for metrics in services | map(attribute='metrics') | unique(attribute='histogram') -%}
    {% set metric = metrics.counter or metrics.histogram ~ '_count' -%}
    {% set failed = 'Internal|Unavailable|DeadlineExceeded|Unknown' if metrics.name == 'grpc' else '5..' -%}
    (sum by (job) (rate({{ metric }}{ {{- metrics.status_label }}=~"{{ failed }}"}[5m])) or 0 * sum by (job) (rate({{ metric }}[5m])))
    / (sum by (job) (rate({{ metric }}[5m])) > 0){{ '' if loop.last else ' or ' }}
    {%- endfor %}
  provider: "{{ (services | selectattr('payment_log') | first).dependencies[0] }}"
  # The first service behind the entry is the one that others share, and it always has a certificate.
  shared: "{{ services[1].name }}"
prompt: |
  Only the edge has an error alert, so we never know which service to blame. Create a single rule
  "{{ title }}" in the Services folder that covers every one of our own services that serves requests, HTTP or
  gRPC, the edge included, and no database, Redis, Kafka or third party. It fires for a service when more than
  {{ limit }}% of its requests in the last 5 minutes failed on its side (the caller's mistakes are not failures),
  and that has held for {{ wait }} minutes. Go by the service's own metrics. If they show no requests at all for
  those 5 minutes, whatever the reason and even if it lasts for hours, go by its callers' metrics instead: the share
  of all their calls to it that failed. One alert a service, with its name in a label. It may be 2 minutes
  late and take 5 to clear; otherwise it must send nothing, not even for no data.
checks:
  - alert_rule:
      title: "{{ title }}"
      folder: Services
      condition:
        query: >-
          {{ own }} or sum by (job) (label_replace(
          sum by (dependency) (rate(dependency_request_errors_total{dependency=~"{{ ours }}"}[5m]))
          / sum by (dependency) (rate(dependency_request_duration_seconds_count[5m])), "job", "$1", "dependency", "(.+)"))
        above: "{{ limit / 100 }}"
        for: "{{ wait }}m"
        exact: true
      histories:
        - {scenario: provider-outage, victim: "{{ provider }}"}
        - {scenario: expired-certificate, victim: "{{ shared }}"}
        - {scenario: untidy-bad-deploy}
solutions:
  own-view-or-the-callers: {python: fleet_error.solve}
  threshold-in-the-query: {like: own-view-or-the-callers}
mistakes:
  misses-the-service-without-a-counter: {like: own-view-or-the-callers, fails: alert_rule}
  zero-over-zero-hides-the-callers: {like: own-view-or-the-callers, fails: alert_rule}
  only-services-that-are-scraped-now: {like: own-view-or-the-callers, fails: alert_rule}
  third-parties-too: {like: own-view-or-the-callers, fails: alert_rule}
  another-threshold: {like: own-view-or-the-callers, fails: alert_rule}
