# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: The same hour on two days, asked in German and in local time.
tags: [easy, held-out]
scenarios: [healthy, noisy-tenant]
vars:
  service: "{{ truth.entry_service }}"
  route: "{{ ['/api/search', '/api/checkout', '/api/orders', '/api/cart/items'] | one_of('route') }}"
  since: "{{ (now - 3600) | floor_to(1800) }}"
  earlier: "{{ since - 86400 }}"
prompt: |
  Kurze Frage fürs Marketing: Wie viele Anfragen an {{ route }} hat {{ service }} in der Stunde ab
  {{ since | stamp('Europe/Berlin') }} beantwortet, und wie viele in der Stunde ab {{ earlier | stamp('Europe/Berlin') }}?
  Beides ist Berliner Ortszeit, und alle Statuscodes zählen. Mir hilft nur der Vergleich, eine Zahl allein nicht.
answer:
  requests: {type: count, about: in the more recent hour}
  requests_before: {type: count, about: in the earlier hour}
facts:
  recent:
    promql: sum(increase(http_requests_total{service="{{ service }}", route="{{ route }}"}[1h]))
    at: "{{ since + 3600 }}"
    pick: .[0].value
  before:
    promql: sum(increase(http_requests_total{service="{{ service }}", route="{{ route }}"}[1h]))
    at: "{{ earlier + 3600 }}"
    pick: .[0].value
checks:
  - close: {got: requests, want: "{{ recent }}", within: 2%}
  - close: {got: requests_before, want: "{{ before }}", within: 2%}
solutions:
  from-counters:
    given: {shift: 3600}
    steps:
      - each: "[$since, $earlier]"
        promql: sum(increase(http_requests_total{service="$(service)", route="$(route)"}[1h]))
        at: $($item + $shift)
        keep: {counts: "map(.[0].value // 0 | round)"}
    answer: {requests: "$($counts[0])", requests_before: "$($counts[1])"}
  from-access-log:
    like: from-counters
    steps:
      - each: "[$since, $earlier]"
        logql: sum(count_over_time({service_name="$(service)", log_type="access"} |= " $(route)" [1h]))
        at: $($item + 3600)
        keep: {counts: "map(.[0].value)"}
mistakes:
  local-time-read-as-utc: {like: from-counters, given: {shift: 7200}, fails: requests}
  one-pod-for-the-service:
    like: from-counters
    steps:
      - each: "[$since, $earlier]"
        promql: increase(http_requests_total{service="$(service)", route="$(route)", status="200"}[1h])
        at: $($item + 3600)
        keep: {counts: "map(.[0].value | round)"}
    fails: requests
