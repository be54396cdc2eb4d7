# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Counting distinct values of a positional field in the access log.
tags: [medium]
system: generated
scenarios: [third-party-throttling]
vars:
  service: "{{ truth.entry_service }}"
  operation: >-
    {{ truth.topology[service].operations | selectattr('route', 'in', truth.faults[0].routes) | max(attribute='rate') }}
  route: "{{ operation.route }}"
  since: "{{ truth.faults[0].start | floor_to(300) }}"
  failed: >-
    {service_name="{{ service }}", log_type="access"} |~ `{{ route | replace('{id}', '[A-Z]+-[0-9]+') }}(\?\S*)? HTTP/1.1" 5`
  # Enough failures for some users to have two, and few enough for Loki's limit on series.
  until:
    logql: "{{ failed }}"
    from: "{{ since }}"
    to: "{{ now }}"
    limit: "{{ range(220, 450) | one_of('failures') }}"
    params: {direction: forward}
    pick: .[-1].time / 300 | floor * 300
prompt: |
  Hola, queremos mandar un cupón de disculpa a cada cliente al que {{ service }} le devolvió un error 5xx en
  {{ route }} entre {{ since | stamp }} y {{ until | stamp }} (UTC). Un solo cupón por usuario, aunque le fallara
  varias veces. ¿Cuántos cupones necesitamos, y cuántas peticiones fallaron así en total?
answer:
  vouchers: count
  failed_requests: count
facts:
  failures:
    logql: sum by (user) (count_over_time({{ failed }} | pattern `<_> - <user> <_>` [{{ until - since }}s]))
    at: "{{ until }}"
    pick: "{users: length, requests: (map(.value) | add)}"
fit:
  - failures.requests > failures.users + 2
checks:
  - close: {got: vouchers, want: "{{ failures.users }}", within: 1}
  - close: {got: failed_requests, want: "{{ failures.requests }}", within: 2%, weight: 0.5}
solutions:
  count-of-groups: {python: distinct_customers.solve}
mistakes:
  one-for-each-line: {like: count-of-groups, fails: vouchers}
  addresses-for-users: {like: count-of-groups, given: {who: address}, fails: vouchers}
