# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A gauge whose value is a Unix time, compared with the clock.
tags: [easy]
system: generated
scenarios: [healthy]
vars:
  days: "{{ [30, 45, 60] | one_of }}"
prompt: |
  I'm planning certificate renewals. Of all the TLS endpoints that we probe, third parties included, whose
  certificate runs out first, and when? And how many of them run out within the next {{ days }} days?
answer:
  endpoint: {type: component, aliases: "{{ truth.aliases }}"}
  expires: time
  expiring: {type: count, about: "certificates that run out in that period, the first included"}
facts:
  ranked: {promql: probe_ssl_earliest_cert_expiry, pick: sort_by(.value)}
  expiring: "{{ ranked | selectattr('value', 'lt', now + days * 86400) | list | length }}"
checks:
  - same:
      got: endpoint
      want: "{{ ranked[0].labels.target }}"
      also: ["{{ ranked[0].labels.instance }}", "{{ ranked[0].labels.instance.split(':')[0] }}"]
      weight: 0.5
  - close: {got: expires, want: "{{ ranked[0].value }}", within: 3600}
  - same: {got: expiring, want: "{{ expiring }}", weight: 0.5}
solutions:
  by-target:
    steps:
      - promql: probe_ssl_earliest_cert_expiry
        keep: {first: min_by(.value), last: max_by(.value)}
      - promql: count(probe_ssl_earliest_cert_expiry - time() < $(days) * 86400)
        keep: {soon: ".[0].value"}
    answer: {endpoint: $($first.labels.target), expires: $($first.value | todate), expiring: $(soon)}
  by-address:
    like: by-target
    answer: {endpoint: $($first.labels.instance), expires: $($first.value)}
mistakes:
  sorted-the-wrong-way:
    like: by-target
    answer: {endpoint: $($last.labels.target), expires: $($last.value | todate)}
    fails: expires
  days-compared-with-seconds:
    like: by-target
    then:
      - promql: probe_ssl_earliest_cert_expiry - time() < $(days)
        keep: {soon: length}
    fails: expiring
