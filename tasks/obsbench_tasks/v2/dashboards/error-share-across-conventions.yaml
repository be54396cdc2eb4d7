# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_any-convention]
tests: Failure shares and latency of four services whose teams name, label and measure requests differently, and one that changed its ways.
tags: [hard]
system: generated
scenarios: [healthy-reworked]
vars:
  title: "{{ ['Server error share', 'Failure rate by service', 'Who is failing'] | one_of('title') }}"
  board: "{{ truth.vocabulary.funnel }} funnel"
  renaming: "{{ truth.telemetry_defects['renamed-metrics'] }}"
  plain: "{{ truth.key_service }}"
  legacy: "{{ renaming.subject }}"
  java: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  rest: >-
    {{ truth.topology.values() | selectattr('kind', '==', 'service') | selectattr('operations.0.rate', '>', 0.12)
    | rejectattr('name', 'in', [truth.entry_service, plain, legacy, java]) | list }}
  # Of a fourth convention, where the system has one.
  other: >-
    {{ ((rest | rejectattr('metric_convention', 'in', ['prometheus', 'legacy', 'micrometer']) | list or rest)
    | one_of('other')).name }}
  jobs: job=~"{{ [plain, other, legacy, java] | join('|') }}"
  steady: '{{ counters }}, job=~"{{ [plain, other, java] | join("|") }}"'
  shares: sum by (job) (rate({ {{- steady }}, {{ failed }}}[$window])) / sum by (job) (rate({ {{- steady }}}[$window]))
  # Its metric was renamed within the day. While both names have data, either or their sum is fair.
  share: >-
    sum by (job) (rate({__name__=~"NAME", job="{{ legacy }}", {{ failed }}}[$window]))
    / sum by (job) (rate({__name__=~"NAME", job="{{ legacy }}"}[$window]))
  before: "{{ share | replace('NAME', 'api_requests_total') }}"
  after: "{{ share | replace('NAME', 'http_requests_total') }}"
  together: "{{ share | replace('NAME', '(api|http)_requests_total') }}"
  served: sum by (job) (increase({ {{- counters }}, {{ jobs }}}[$__range]))
  overall: (sum by (job) (increase({ {{- counters }}, {{ jobs }}, {{ failed }}}[$__range])) or 0 * {{ served }}) / {{ served }}
  # The ends of two-hour views that have only some minutes of its old name, and of its new one.
  mostly_new: "{{ (renaming.start + 7080) | floor_to(600) }}"
  mostly_old: "{{ (renaming.start + 780) | floor_to(600) }}"
prompt: |
  For the weekly review, add three panels to the "{{ board }}" dashboard that compare {{ other }}, {{ java }},
  {{ plain }} and {{ legacy }}, going by each one's own metrics. In each panel a service has one line or bar, named
  after it.

  - "{{ title }}", a graph: the percentage of the requests it served that failed on its side
  - "Whole period", a bar gauge: the same percentage, of all the requests it served in the time range that is
    picked at the top. All four always have a bar, even at 0%.
  - "Response time", a graph: the 95th percentile of how long it took over its requests

  Requests that it turned down because of the caller (bad input, not signed in, no such item, card declined)
  count as requests, but not as failures. We'll look at all of the last day and zoom in on parts of it, and a
  lot was deployed in it.
facts:
  failing:
    promql: "{{ (shares ~ ' or ' ~ together) | replace('$window', '1d') }}"
    pick: map(select(.value > 0)) | length
  old_name_alone: &against_both
    promql: "{{ ('(' ~ before ~ ') / (' ~ together ~ ')') | replace('$window', '2h') }}"
    at: "{{ mostly_new }}"
    pick: .[0].value // 0
  new_name_alone:
    <<: *against_both
    promql: "{{ ('(' ~ after ~ ') / (' ~ together ~ ')') | replace('$window', '2h') }}"
    at: "{{ mostly_old }}"
fit:
  - failing == 4
  # It fails about as often under either name, so only chance in those minutes tells one name from both.
  - (old_name_alone - 1) | abs > 0.04 and (new_name_alone - 1) | abs > 0.04
checks:
  - panel:
      id: share
      uid: "{{ truth.vocabulary.funnel | lower }}-funnel"
      title: "{{ title }}"
      query:
        - "{{ shares }} or {{ before }} or {{ after }}"
        - "{{ shares }} or {{ after }} or {{ before }}"
        - "{{ shares }} or {{ together }}"
      unit: percentunit
      views: [{last: 30m}, {last: 6h}, {last: 12h}, {last: 12h, until: "{{ now - 43200 }}"}]
  - panel:
      id: period
      uid: "{{ truth.vocabulary.funnel | lower }}-funnel"
      title: Whole period
      shows: number
      types: bargauge
      query: "{{ overall }}"
      unit: percentunit
      within: 0.03
      zeros: true
      views:
        - {last: 30m}
        - {last: 24h}
        - {last: 30m, until: "{{ renaming.start + 3000 }}"}
        - {last: 2h, until: "{{ mostly_new }}"}
        - {last: 2h, until: "{{ mostly_old }}"}
  - panel:
      id: latency
      uid: "{{ truth.vocabulary.funnel | lower }}-funnel"
      title: Response time
      query: >-
        histogram_quantile(0.95, sum by (job, le) (rate({__name__=~".+_seconds_bucket", {{ jobs }}}[$window])))
        or histogram_quantile(0.95, sum by (job, le) (rate({__name__=~".+_milliseconds_bucket", {{ jobs }}}[$window]))) / 1000
      unit: s
      # Clear of the renaming itself, where old and new buckets can fairly be combined in several ways.
      views: [{last: 30m}, {last: 3h}, {last: 6h, until: "{{ now - 43200 }}"}]
may_change:
  - {kind: dashboard, uid: "{{ truth.vocabulary.funnel | lower }}-funnel"}
solutions:
  four-targets: {python: error_share_across_conventions.solve}
  one-minus-the-rest: {like: four-targets}
mistakes:
  every-code-but-ok: {like: four-targets, fails: share}
  todays-metric-only: {like: four-targets, fails: share}
  old-name-or-else-the-new: {like: four-targets, fails: period}
  new-name-or-else-the-old: {like: four-targets, fails: period}
  milliseconds-as-seconds: {like: four-targets, fails: latency}
