# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Failure shares and latency of four services that each name, label and measure requests differently, and one that changed its ways.
tags: [hard]
scenarios: [healthy-reworked]
vars:
  title: "{{ ['Server error share', 'Failure rate by service', 'Who is failing'] | one_of('title') }}"
  plain: "{{ truth.names[['catalog', 'cart', 'checkout'] | one_of('plain')] }}"
  grpc: "{{ truth.names[['auth', 'inventory'] | one_of('grpc')] }}"
  legacy: "{{ truth.names.search }}"
  java: "{{ truth.names.payments }}"
  shares: >-
    {% for job, metric, failed in [
    (plain, 'http_requests_total', 'status=~"5.."'),
    (grpc, 'grpc_server_handled_total', 'grpc_code=~"Internal|Unavailable|DeadlineExceeded"'),
    (java, 'http_server_requests_seconds_count', 'status=~"5.."')] -%}
    sum by (job) (rate({{ metric }}{job="{{ job }}", {{ failed }}}[$window]))
    / sum by (job) (rate({{ metric }}{job="{{ job }}"}[$window])){{ '' if loop.last else ' or ' }}
    {%- endfor %}
  # Its metric was renamed within the day. While both names have data, either or their sum is fair.
  renamed: >-
    {% set old, new = 'sum by (job) (rate(api_requests_total{job="%s"%s}[$window]))',
    'sum by (job) (rate(http_requests_total{job="%s"%s}[$window]))' -%}
    {% set before = old % (legacy, ', code=~"5.."') ~ ' / ' ~ old % (legacy, '') -%}
    {% set after = new % (legacy, ', status=~"5.."') ~ ' / ' ~ new % (legacy, '') -%}
    {% set both = 'sum by (job) (rate({__name__=~"(api|http)_requests_total", job="%s"%s}[$window]))' -%}
    {{ before }} or {{ after }};{{ after }} or {{ before }};
    {{- both % (legacy, ', code!~"[1-4]..", status!~"[1-4].."') }} / {{ both % (legacy, '') }}
  readings: "{{ renamed.split(';') }}"
  overall: >-
    {% set served = '{__name__=~"(api|http)_requests_total|grpc_server_handled_total|http_server_requests_seconds_count", job=~"%s"'
    % [plain, grpc, legacy, java] | join('|') -%}
    {% set total = 'sum by (job) (increase(' ~ served ~ '}[$__range]))' -%}
    (sum by (job) (increase({{ served }}, status!~"[1-4]..", code!~"[1-4]..",
    grpc_code!~"OK|Unauthenticated|FailedPrecondition"}[$__range])) or 0 * {{ total }}) / {{ total }}
prompt: |
  For the weekly review, add three panels to the "Purchase funnel" dashboard that compare {{ grpc }}, {{ java }},
  {{ plain }} and {{ legacy }}, going by each one's own metrics. In each panel a service has one line or bar, named
  after it.

  - "{{ title }}", a graph: the percentage of the requests it served that failed on its side
  - "Whole period", a bar gauge: the same percentage, of all the requests it served in the time range that is
    picked at the top. All four always have a bar, even at 0%.
  - "Response time", a graph: the 95th percentile of how long it took over its requests

  Requests that it turned down because of the caller (bad input, not signed in, out of stock, card declined)
  count as requests, but not as failures. We'll look at all of the last day and zoom in on parts of it, and a
  lot was deployed in it.
facts:
  failing:
    promql: "{{ (shares ~ ' or ' ~ readings[0]) | replace('$window', '1d') }}"
    pick: map(select(.value > 0)) | length
fit:
  - failing == 4
checks:
  - panel:
      id: share
      uid: purchase-funnel
      title: "{{ title }}"
      query: ["{{ shares }} or {{ readings[0] }}", "{{ shares }} or {{ readings[1] }}", "{{ shares }} or {{ readings[2] }}"]
      unit: percentunit
      views: [{last: 30m}, {last: 6h}, {last: 12h}, {last: 12h, until: "{{ now - 43200 }}"}]
  - panel:
      id: period
      uid: purchase-funnel
      title: Whole period
      shows: number
      types: bargauge
      query: "{{ overall }}"
      unit: percentunit
      within: 0.03
      zeros: true
      views: [{last: 30m}, {last: 24h}, {last: 30m, until: "{{ truth.flaws['renamed-metrics'].start + 3000 }}"}, {last: 12h}]
  - panel:
      id: latency
      uid: purchase-funnel
      title: Response time
      query: >-
        histogram_quantile(0.95, sum by (job, le) (rate({job=~"{{ [plain, grpc, legacy, java] | join('|') }}",
        __name__=~"(http_request_duration|grpc_server_handling|http_server_requests)_seconds_bucket"}[$window])))
        or histogram_quantile(0.95, sum by (job, le) (rate(api_request_latency_milliseconds_bucket{job="{{ legacy }}"}[$window]))) / 1000
      unit: s
      # Clear of the renaming itself, where old and new buckets can fairly be combined in several ways.
      views: [{last: 30m}, {last: 3h}, {last: 6h, until: "{{ now - 43200 }}"}]
may_change:
  - {kind: dashboard, uid: purchase-funnel}
solutions:
  four-targets: {python: error_share_across_conventions.solve}
  one-minus-the-rest: {like: four-targets}
mistakes:
  every-code-but-ok: {like: four-targets, fails: share}
  todays-metric-only: {like: four-targets, fails: share}
  one-name-or-the-other: {like: four-targets, fails: period}
  milliseconds-as-seconds: {like: four-targets, fails: latency}
