# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line]
tests: A request in German and in local time, whose impact is people rather than requests.
tags: [medium]
scenarios: [provider-outage, third-party-throttling, expired-certificate, bad-credentials, full-disk]
prompt: |
  Hallo, der Kundendienst meldet, dass am {{ at | day("Europe/Berlin") }} gegen {{ at | clock("Europe/Berlin") }} Uhr
  (Berliner Zeit) viele Bestellungen beim Checkout gescheitert sind. Woran lag es? Wir möchten uns außerdem bei
  den Betroffenen entschuldigen: Wie viele verschiedene Benutzer haben in den 15 Minuten bis dahin beim
  Checkout mindestens einmal einen 5xx-Fehler von {{ gateway }} bekommen?
answer:
  users: count
facts:
  affected:
    logql: >-
      count(sum by (user) (count_over_time({log_type="access"} |= `/api/checkout HTTP/1.1" 5`
      | pattern `<_> - <user> <_>` [15m])))
    at: "{{ at }}"
    pick: .[0].value
checks:
  - close: {id: impact, got: users, want: "{{ affected }}", within: 2%, at_least: 1, needs: []}
solutions:
  diagnose:
    given: {lines_with: request_id=}
    then:
      - logql: >-
          count(sum by (user) (count_over_time({log_type="access"} |= `/api/checkout HTTP/1.1" 5`
          |= "$(lines_with)" | pattern `<_> - <user> <_>` [15m])))
        at: $(at)
        keep: {users: ".[0].value // 0"}
    answer: {users: $(users)}
mistakes:
  users-in-sampled-traces: {like: diagnose, given: {lines_with: trace_id=}, fails: impact}
