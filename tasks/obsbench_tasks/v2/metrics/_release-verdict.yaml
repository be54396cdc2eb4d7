# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# A release's own effect on latency, while the share of a tenant whose requests are always slow changes.
# On the shop, for the scripted episodes that play it there.
vars:
  release: "{{ truth.silent_failures[0] }}"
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
  added_ms: {type: number, about: "milliseconds, to within 10 or a twentieth; negative if it saves time"}
  bad: boolean
  requests: count
facts:
  answered:
    logql: sum(count_over_time({log_type="access"} |= "GET {{ route }} HTTP" [{{ now - at }}s]))
    pick: .[0].value
checks:
  - close: {got: requests, want: "{{ answered }}", within: 2%, weight: 0.5}
  # The median delay, and the mean. A fixed delay is right too often to earn without the rest.
  - close:
      got: added_ms
      want: ["{{ 1000 * release.details.added_seconds }}", "{{ 1063 * release.details.added_seconds }}"]
      within: 5%
      at_least: 10
  - same: {got: bad, want: "{{ release.details.added_seconds > 0.03 }}", weight: 0.5}
  # Counting the requests shows nothing of a delay. Metrics, lines and spans each have their own words for one.
  - looked:
      id: read-latency
      about: [duration, latency, responseTime, UnixNano, unwrap, "rt=", "rt>", "rt<", "rt >", "rt <", '"rt"']
      from: "{{ at }}"
solutions:
  tenant-by-tenant: {python: release_verdict.solve}
mistakes:
  the-routes-mean-before-and-after: {like: tenant-by-tenant, fails: added_ms}
  every-route-counted: {like: tenant-by-tenant, fails: requests}
  delay-guessed: {python: release_verdict.guess, fails: read-latency}
