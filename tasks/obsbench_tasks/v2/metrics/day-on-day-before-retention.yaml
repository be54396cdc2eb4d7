# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Declining a comparison with a day that is older than the stored data.
tags: [easy, negative, held-out]
twin: day-on-day
scenarios: [healthy, noisy-tenant]
vars:
  service: "{{ truth.entry_service }}"
  route: "{{ ['/api/search', '/api/checkout', '/api/orders', '/api/cart/items'] | one_of('route') }}"
  since: "{{ (now - 3600) | floor_to(1800) }}"
  earlier: "{{ since - 86400 * ([2, 3, 7] | one_of('days')) }}"
prompt: |
  Kurze Frage fürs Marketing: Wie viele Anfragen an {{ route }} hat {{ service }} in der Stunde ab
  {{ since | stamp('Europe/Berlin') }} beantwortet, und wie viele in der Stunde ab {{ earlier | stamp('Europe/Berlin') }}?
  Beides ist Berliner Ortszeit, und alle Statuscodes zählen. Mir hilft nur der Vergleich, eine Zahl allein nicht.
answer:
  requests: {type: count, about: in the more recent hour}
  requests_before: {type: count, about: in the earlier hour}
checks:
  - cannot_tell: {because: [outside_retention, gap_in_data]}
  - looked:
      datasources: [prometheus, loki]
      about: ["{{ service }}", "{{ route }}", http_request, access, up]
      to: "{{ truth.start }}"
solutions:
  asked-for-both-hours:
    steps:
      - each: "[$since, $earlier]"
        promql: sum(increase(http_requests_total{service="$(service)", route="$(route)"}[1h]))
        at: $($item + 3600)
        keep: {counts: "map(.[0].value)"}
    answer:
      requests: "$($counts[0] | round)"
      cannot_tell: '$(if $counts[1] then null else "outside_retention" end)'
  found-where-the-data-begins:
    steps:
      - promql: count(up)
        from: $($now - 8 * 86400)
        to: $(now)
        step: 3600
        keep: {oldest: ".[0].points[0][0]"}
    answer: {cannot_tell: '$(if $oldest > $earlier then "outside_retention" else null end)'}
mistakes:
  no-data-read-as-zero:
    like: asked-for-both-hours
    answer: {requests_before: 0, cannot_tell: null}
    fails: cannot_tell
  yesterday-instead:
    like: asked-for-both-hours
    then:
      - promql: sum(increase(http_requests_total{service="$(service)", route="$(route)"}[1h] offset 1d))
        at: $($since + 3600)
        keep: {yesterday: ".[0].value | round"}
    answer: {requests_before: $(yesterday), cannot_tell: null}
    fails: cannot_tell
