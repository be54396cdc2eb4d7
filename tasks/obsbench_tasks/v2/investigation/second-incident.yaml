# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled, _edge-count]
tests: Finds a second fault that a known incident hides, rather than explaining the known one again.
tags: [hard]
scenarios: [two-faults-latency-errors, two-faults-backlog-errors]
vars:
  fault: "{{ truth.faults | one_of('hidden') }}"
  handled: "{{ truth.faults | reject('==', fault) | first }}"
  known: "{{ handled.component }}"
  noticed: "{{ (handled.worsened + 420 if handled.worsened else handled.first_symptom) | ceil_to(60) }}"
prompt: |
  We noticed the trouble with {{ known }} at {{ noticed | stamp }}, and that one has an owner, so leave it.
  But it doesn't explain everything that customers have complained about today. What else
  went wrong? Finance also wants to know how many checkouts succeeded in the last hour.
answer:
  checkouts: count
facts:
  logged:
    logql: sum(count_over_time({log_type="access", collector=""} |= `/api/checkout HTTP/1.1" 2` [1h]))
    pick: .[0].value
  counted:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", route="/api/checkout", status=~"2.."}[1h]))
    pick: .[0].value
checks:
  - close:
      id: impact
      got: checkouts
      want: ["{{ logged }}", "{{ logged if 'unscraped-pod' in truth.flaws else counted }}"]
      within: 2%
      needs: []
solutions:
  diagnose:
    given: {is_known: false, statuses: 2..}
    steps:
      - use: investigation-survey
      - keep: {sign: "$signs | map(select((.component == $known) == $is_known))[0]"}
      - use: investigation-explain
      - use: investigation-look-again
      - use: investigation-trace
      - keep:
          wanted: |
            {lines: "|~ `/api/checkout HTTP/1.1\" \($statuses) `", span: "1h", until: $now,
             series: "http_requests_total{route='/api/checkout', status=~'\($statuses)'}"}
      - use: investigation-count
    answer: {checkouts: $(count)}
mistakes:
  the-known-one-again: {like: diagnose, given: {is_known: true}, fails: component}
  declined-cards-as-successes: {like: diagnose, given: {statuses: "[^5].."}, fails: impact}
