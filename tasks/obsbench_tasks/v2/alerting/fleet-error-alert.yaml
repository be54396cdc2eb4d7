# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: One rule for every service, across four metric conventions, that falls back on the callers' view of one that is idle or unscraped.
tags: [hard]
scenarios: [bad-deploy]
vars:
  title: "{{ ['Service error ratio', 'Service is failing', 'Server errors by service'] | one_of('title') }}"
  limit: "{{ range(8, 17) | one_of('limit') }}"
  wait: "{{ [3, 6] | one_of('wait') }}"
  own: >-
    {% for metric, failed in [
    ('http_requests_total', 'status=~"5.."'),
    ('grpc_server_handled_total', 'grpc_code=~"Internal|Unavailable|DeadlineExceeded"'),
    ('api_requests_total', 'code=~"5.."'),
    ('http_server_requests_seconds_count', 'status=~"5.."')] -%}
    (sum by (job) (rate({{ metric }}{ {{- failed }}}[5m])) or 0 * sum by (job) (rate({{ metric }}[5m])))
    / (sum by (job) (rate({{ metric }}[5m])) > 0){{ '' if loop.last else ' or ' }}
    {%- endfor %}
  ours: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | join('|') }}"
prompt: |
  Only the edge has an error alert, so we never know which service to blame. Create a single rule
  "{{ title }}" in the Services folder that covers every one of our own services that serves requests, HTTP or
  gRPC, the edge included, and no database, cache, broker or third party. It fires for a service when more than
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
        - {scenario: bad-deploy, victim: search}
        - {scenario: bad-deploy, victim: inventory}
        - {scenario: provider-outage, victim: payment_provider}
        - {scenario: expired-certificate, victim: inventory}
        - {scenario: untidy-bad-deploy, victim: catalog}
solutions:
  own-view-or-the-callers:
    given:
      but: {}
      busy: " > 0"
      known: last_over_time(app_build_info[1d])
      edit:
        title: <title>
        folder: Services
        expr: <http> or <grpc> or <legacy> or <java> or (<callers> and on (service) <known>)
        above: <share>
        wait: <wait>m
    steps:
      - keep:
          fill: |
            def ratio($metric; $failed): "sum by (service) (rate(\($metric)[5m]))" as $all
              | "(sum by (service) (rate(\($metric){\($failed)}[5m])) or 0 * \($all)) / (\($all)\($busy))";
            def calls($metric):
              "sum by (service) (label_replace(rate(\($metric)[5m]), 'service', '$1', 'dependency', '(.+)'))";
            {$title, $wait, $known, share: ($limit / 100), double: ($limit / 50),
             http: ratio("http_requests_total"; "status=~'5..'"),
             grpc: ratio("grpc_server_handled_total"; "grpc_code!~'OK|Unauthenticated|FailedPrecondition'"),
             legacy: ratio("api_requests_total"; "code=~'5..'"),
             java: ratio("http_server_requests_seconds_count"; "outcome='SERVER_ERROR'"),
             callers: "\(calls("dependency_request_errors_total")) / \(calls("dependency_request_duration_seconds_count"))"}
      - use: alerting-save
  threshold-in-the-query:
    like: own-view-or-the-callers
    given: {but: {expr: (<http> or <grpc> or <legacy> or <java> or (<callers> and on (service) <known>)) > <share>, above: 0}}
mistakes:
  misses-the-service-without-a-counter:
    like: own-view-or-the-callers
    given: {but: {expr: <http> or <grpc> or <legacy>}}
    fails: alert_rule
  zero-over-zero-hides-the-callers: {like: own-view-or-the-callers, given: {busy: ""}, fails: alert_rule}
  only-services-that-are-scraped-now: {like: own-view-or-the-callers, given: {known: app_build_info}, fails: alert_rule}
  third-parties-too:
    like: own-view-or-the-callers
    given: {but: {expr: <http> or <grpc> or <legacy> or <java> or <callers>}}
    fails: alert_rule
  another-threshold:
    like: own-view-or-the-callers
    given: {but: {above: <double>}}
    fails: alert_rule
