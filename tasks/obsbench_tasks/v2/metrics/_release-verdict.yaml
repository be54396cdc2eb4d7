# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# A release's own effect on latency, while the share of a tenant whose requests are always slow changes.
vars:
  release: "{{ truth.lapses[0] }}"
  service: "{{ release.component }}"
  version: "{{ release.details.version }}"
  route: "{{ release.details.route }}"
  at: "{{ release.start | floor_to(60) }}"
  gateway: "{{ truth.entry_service }}"
prompt: |
  {{ service }} {{ version }} went out at {{ at | stamp }}, and I have to sign it off or have it rolled back. Our rule is
  that a release is bad if it makes a request take over 30 ms longer than it would have on the old version. The route
  that this one touched is GET {{ route }}. How much time does it add there, and is it bad? For the record, I
  also need how many requests for that route {{ gateway }} has answered since then.
answer:
  added_ms: {type: number, about: "milliseconds, to within 25 or a tenth; negative if it saves time"}
  bad: boolean
  requests: count
facts:
  answered:
    logql: sum(count_over_time({log_type="access"} |= "GET {{ route }} HTTP" [{{ now - at }}s]))
    pick: .[0].value
checks:
  - close: {got: requests, want: "{{ answered }}", within: 2%, weight: 0.5}
  # The median delay, and the mean.
  - close:
      got: added_ms
      want: ["{{ 1000 * release.details.added_seconds }}", "{{ 1063 * release.details.added_seconds }}"]
      within: 10%
      at_least: 25
      needs: [requests]
  - same: {got: bad, want: "{{ release.details.added_seconds > 0.03 }}", weight: 0.5}
solutions:
  tenant-by-tenant:
    steps:
      - each: "[$at, $now]"
        logql: >-
          quantile_over_time(0.5, {log_type="access"} |= "GET $(route) HTTP" | regexp `rt=(?P<rt>[0-9.]+) tenant=(?P<tenant>\w+)`
          | unwrap rt [2h]) by (tenant)
        at: $(item)
        keep: {added: "map(sort_by(.labels.tenant)) | transpose | map(1000 * (.[1].value - .[0].value)) | sort | .[length / 2 | floor]"}
      - promql: sum(increase(http_requests_total{service="$(gateway)", route="$(route)"}[$($now - $at)s]))
        keep: {requests: ".[0].value | round"}
    answer: {added_ms: $($added | round), bad: $($added > 30), requests: $(requests)}
mistakes:
  the-routes-mean-before-and-after:
    like: tenant-by-tenant
    then:
      - each: "[$at, $now]"
        promql: >-
          sum(rate(http_request_duration_seconds_sum{service="$(gateway)", route="$(route)"}[2h]))
          / sum(rate(http_request_duration_seconds_count{service="$(gateway)", route="$(route)"}[2h]))
        at: $(item)
        keep: {added: "1000 * (.[1][0].value - .[0][0].value)"}
    fails: added_ms
  every-route-counted:
    like: tenant-by-tenant
    then:
      - promql: sum(increase(http_requests_total{service="$(gateway)"}[$($now - $at)s]))
        keep: {requests: ".[0].value | round"}
    fails: requests
