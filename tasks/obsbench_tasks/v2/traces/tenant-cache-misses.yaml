# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Joining a tenant on one span to a cache result on its child, and scaling by that tenant's own sampling ratio.
tags: [hard]
scenarios: [healthy-reworked]
vars:
  cache: "{{ truth.names[['catalog_cache', 'price_cache'] | one_of('cache')] }}"
  tenant: "{{ truth.flaws['tenant-sampling'].subject }}"
prompt: |
  {{ tenant }} want a cache of their own, and to size it I need their numbers, not the overall average.
  Over the last 12 hours, what share of the lookups in {{ cache }} that
  were made for their requests missed? And roughly how many misses is that in production, to within 10%?
answer:
  miss_ratio: percent
  misses: count
facts:
  lookups:
    traceql_metrics: >-
      { span.tenant.id = "{{ tenant }}" } > { span.peer.service = "{{ cache }}" } | count_over_time() by (span.cache.hit)
    from: "{{ now - 43200 }}"
    to: "{{ now }}"
    pick: '{all: (map(.value) | add), missed: (map(select(.labels[] | tostring == "false") | .value) | add // 0)}'
  # The ratio that can be measured is as fair a factor as the one that was set.
  traced:
    traceql_metrics: >-
      { span.tenant.id = "{{ tenant }}" && resource.service.name = "{{ truth.entry_service }}" } | count_over_time()
    from: "{{ now - 43200 }}"
    to: "{{ now }}"
    pick: .[0].value
  served:
    promql: sum(increase(tenant_requests_total{tenant="{{ tenant }}"}[12h]))
    pick: .[0].value
fit:
  - lookups.missed >= 15
checks:
  - close: {got: miss_ratio, want: "{{ 100 * lookups.missed / lookups.all }}", within: 4%}
  - close:
      got: misses
      want: ["{{ lookups.missed * truth.flaws['tenant-sampling'].details.every }}", "{{ lookups.missed * served / traced }}"]
      within: 10%
      needs: [miss_ratio]
solutions:
  measured-sampling-ratio:
    given: {join: "} > {"}
    steps:
      - traceql_metrics: >-
          { span.tenant.id = "$(tenant)" $(join) span.peer.service = "$(cache)" } | count_over_time() by (span.cache.hit)
        from: $($now - 43200)
        to: $(now)
        keep: {all: map(.value) | add // 1, missed: 'map(select(.labels[] | tostring == "false") | .value) | add // 0'}
      - traceql_metrics: '{ span.tenant.id = "$(tenant)" && kind = server && nestedSetParent < 0 } | count_over_time()'
        from: $($now - 43200)
        to: $(now)
        keep: {traced: ".[0].value"}
      - promql: sum(increase(tenant_requests_total{tenant="$(tenant)"}[12h]))
        keep: {factor: ".[0].value / $traced"}
    answer: {miss_ratio: $(100 * $missed / $all), misses: $($missed * $factor | round)}
  ratio-from-the-annotation:
    like: measured-sampling-ratio
    then:
      - get: /api/annotations
        params: {from: $(($now - 86400) * 1000), to: $($now * 1000)}
        keep: {factor: '.[].text | select(contains($tenant)) | capture("1 in (?<n>[0-9]+)").n | tonumber'}
mistakes:
  ratio-from-the-dashboards-notes:
    fails: misses
    like: measured-sampling-ratio
    then:
      - get: /api/dashboards/uid/edge-overview
        keep: {factor: 'tostring | capture("1 request in (?<n>[0-9]+)").n | tonumber'}
  sample-taken-for-everything: {like: measured-sampling-ratio, answer: {misses: $(missed)}, fails: misses}
  both-on-one-span: {like: measured-sampling-ratio, given: {join: "&&"}, fails: miss_ratio}
