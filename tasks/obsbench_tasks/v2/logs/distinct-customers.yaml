# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting distinct values of a positional field in the access log.
tags: [medium]
scenarios: [third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
  since: "{{ truth.faults[0].start | floor_to(300) }}"
  until: "{{ [now, since + 3000] | min | floor_to(300) }}"
prompt: |
  Hola, queremos mandar un cupón de disculpa a cada cliente al que {{ service }} le devolvió un error 5xx en
  /api/checkout entre {{ since | stamp }} y {{ until | stamp }} (UTC). Un solo cupón por usuario, aunque le fallara
  varias veces. ¿Cuántos cupones necesitamos, y cuántas peticiones fallaron así en total?
answer:
  vouchers: count
  failed_requests: count
facts:
  failures:
    logql: >-
      sum by (user) (count_over_time({service_name="{{ service }}", log_type="access"}
      |= `/api/checkout HTTP/1.1" 5` | pattern `<_> - <user> <_>` [{{ until - since }}s]))
    at: "{{ until }}"
    pick: "{users: length, requests: (map(.value) | add)}"
fit:
  - failures.requests > failures.users + 2 and failures.users < 490
checks:
  - close: {got: vouchers, want: "{{ failures.users }}", within: 1}
  - close: {got: failed_requests, want: "{{ failures.requests }}", within: 2%, weight: 0.5}
solutions:
  count-of-groups:
    given: {who: user}
    steps:
      - each: '["count", "sum"]'
        logql: >-
          $(item)(sum by ($(who)) (count_over_time({service_name="$(service)", log_type="access"} |= "/api/checkout"
          | pattern `<address> - <user> [<_>] "<_>" <status> <_>` | status >= 500 [$($until - $since)s])))
        at: $(until)
        keep: {people: ".[0][0].value", requests: ".[1][0].value"}
    answer: {vouchers: $(people), failed_requests: $(requests)}
mistakes:
  one-for-each-line: {like: count-of-groups, answer: {vouchers: $(requests)}, fails: vouchers}
  addresses-for-users: {like: count-of-groups, given: {who: address}, fails: vouchers}
