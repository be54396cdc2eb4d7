# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line]
tests: A request in German and in local time, whose impact is people rather than requests.
tags: [medium]
scenarios: [provider-outage, third-party-throttling, expired-certificate, bad-credentials, full-disk]
vars:
  route:
    promql: topk(1, sum by (route) (increase(http_requests_total{service="{{ gateway }}", status=~"5.."}[15m])))
    at: "{{ at }}"
    pick: .[0].labels.route
  # An id has a digit, which tells it from the last word of another route.
  path: '{{ route | replace("{id}", "[^ /]*[0-9]") }}(\?[^ ]*)?'
prompt: |
  Hallo, der Kundendienst meldet, dass am {{ at | day("Europe/Berlin") }} gegen {{ at | clock("Europe/Berlin") }} Uhr
  (Berliner Zeit) viele Anfragen an {{ route }} gescheitert sind. Woran lag es? Wir möchten uns außerdem bei
  den Betroffenen entschuldigen: Wie viele verschiedene Benutzer haben in den 15 Minuten bis dahin auf
  dieser Route mindestens einmal einen 5xx-Fehler von {{ gateway }} bekommen?
answer:
  users: count
facts:
  affected:
    logql: >-
      count(sum by (user) (count_over_time({log_type="access"} |~ ` {{ path }} HTTP/1.1" 5`
      | pattern `<_> - <user> <_>` [15m])))
    at: "{{ at }}"
    pick: .[0].value
checks:
  - close: {id: impact, got: users, want: "{{ affected }}", within: 2%, at_least: 1, needs: []}
solutions:
  diagnose: {python: checkout_failures_german.solve}
mistakes:
  users-in-sampled-traces: {like: diagnose, given: {lines_with: trace_id=}, fails: impact}
