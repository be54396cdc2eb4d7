# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A Loki rule over several log formats, which must ignore loud errors and lines shipped twice, and stay quiet without data.
tags: [hard]
system: generated
scenarios: [healthy-untidy]
vars:
  title: >-
    {{ ['Failed requests', 'Request failures', 'Server errors', 'Failing requests'] | one_of('subject') }}
    {{ ['in logs', '(logs)', 'from Loki', 'backstop'] | one_of('title') }}
  limit: "{{ range(6, 15) | one_of('limit') }}"
  wait: "{{ [2, 5] | one_of('wait') }}"
prompt: |
  I want a backstop that works when Prometheus doesn't. Create a Loki-based rule "{{ title }}" in the Services
  folder: it fires for any service that has logged more than {{ limit }} failed requests (ones it answered with
  a server error) within 5 minutes, once that has been so for {{ wait }} minutes. Count each request once for
  each service, and don't count errors that failed no request; some services are very chatty. One alert a
  service, with its name in a label. It may fire up to 2 minutes late, and must clear within 5 minutes of that
  5-minute count falling back to {{ limit }} or fewer. When nothing has failed, so that the query finds nothing, it
  must send nothing, not even a no-data notice. What it does if Loki itself fails is up to you.
checks:
  - alert_rule:
      title: "{{ title }}"
      folder: Services
      datasources: [loki]
      condition:
        datasource: loki
        # Calls that are made for one request at the edge share its id. They may count as several requests, or as one.
        query:
          - sum by (service_name) (count_over_time({service_name=~".+", collector=""} |= "request failed" [5m]))
          - >-
            count by (service_name) (sum by (service_name, id) (count_over_time({service_name=~".+"} |= "request failed"
            | regexp `(?:request_id|reqId)\W+(?P<id>\w+)` [5m])))
        above: "{{ limit }}"
        for: "{{ wait }}m"
        exact: true
      histories:
        - {scenario: bad-deploy}
        - scenario: untidy-throttling
          unlike: sum by (service_name) (count_over_time({service_name=~".+"} |= "request failed" [5m]))
        - {scenario: healthy-lull, fires: false}
solutions:
  by-message: {python: failed_requests_log.solve}
  rate-with-a-math-condition: {like: by-message}
  distinct-request-ids: {like: by-message}
mistakes:
  every-line-a-request: {like: by-message, fails: alert_rule}
  every-error-line: {like: by-message, fails: alert_rule}
  json-logs-only: {like: by-message, fails: alert_rule}
  default-no-data-state: {like: by-message, fails: alert_rule}
