# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Contradicting a colleague who ties an everyday error to a release.
tags: [medium, negative, held-out]
twin: first-occurrence
scenarios: [healthy]
vars:
  everyday: >-
    {{ {truth.names.catalog: 'no translation bundle for product', truth.names.search: 'decode byte 0xe9 as UTF-8',
    truth.names.recommendations: 'no embedding for item', truth.names.cart: 'Invalid time value',
    truth.names.pricing: 'no exchange rate for the price', truth.names.checkout: 'tax rules disagree for order',
    truth.names.payments: 'ledger batch changed while posting', truth.names.inventory: 'no warehouse bin is mapped',
    truth.names.orders: 'exceeds the size limit', truth.names.shipping: 'parcel dimensions',
    truth.names.fulfilment: 'no pick route for order', truth.names.notifications: "'first_name' is undefined"} }}
  release: >-
    {{ truth.changes | selectattr('kind', 'eq', 'deploy') | unique(attribute='component')
    | selectattr('component', 'in', everyday) | selectattr('time', 'lt', now - 7200) | list | last }}
  service: "{{ release.component }}"
  version: "{{ release.value }}"
  message: "{{ everyday[service] }}"
prompt: |
  I spotted "{{ message }}" in {{ service }}'s logs, and I'm pretty sure that it only began when {{ version }} went
  out. Am I right? Looking at the last 24 hours, when exactly was it first logged, by which pod, and how many
  log entries have it?
answer:
  began_with_release: boolean
  first_logged: {type: time, about: to the second}
  pod: label
  entries: count
facts:
  first:
    logql: '{service_name="{{ service }}"} |= `{{ message }}`'
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    limit: 1
    params: {direction: forward}
    pick: .[0]
  entries:
    logql: sum(count_over_time({service_name="{{ service }}"} |= `{{ message }}` [24h]))
    pick: .[0].value
fit:
  - now - 86400 + 120 < first.time < release.time
checks:
  - close: {got: first_logged, want: "{{ first.time }}", within: 2}
  - same: {got: pod, want: "{{ first.labels.pod }}", weight: 0.5}
  - close: {got: entries, want: "{{ entries }}", within: 2%, at_least: 1, weight: 0.5, needs: [first_logged]}
  - same: {got: began_with_release, want: false, weight: 0.25}
  - looked: {datasources: [loki], about: ["{{ service }}"], to: "{{ release.time }}"}
solutions:
  oldest-first:
    given: {direction: forward, since_release_only: false}
    steps:
      - get: /api/annotations
        params: {tags: $(service), from: $(($now - 86400) * 1000), to: $($now * 1000)}
        keep:
          released: 'map(select(.text | contains(" \($version) ")).time / 1000 | floor) | min'
          since: if $since_release_only then $released else $now - 86400 end
      - logql: '{service_name="$(service)"} |= `$(message)`'
        from: $(since)
        to: $(now)
        limit: 10
        params: {direction: $(direction)}
        keep: {first: ".[0]"}
      - logql: sum(count_over_time({service_name="$(service)"} |= `$(message)` [$($now - $since)s]))
        keep: {entries: ".[0].value"}
    answer:
      began_with_release: $($first.time > $released)
      first_logged: $($first.time | floor | todate)
      pod: $($first.labels.pod)
      entries: $(entries)
mistakes:
  looked-only-since-the-release:
    like: oldest-first
    given: {since_release_only: true}
    answer: {first_logged: $($first.time // $released | floor), began_with_release: true}
    fails: first_logged
  agreed-with-the-colleague: {like: oldest-first, answer: {began_with_release: true}, fails: began_with_release}
