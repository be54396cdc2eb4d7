# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Joining a tenant on one span to a cache result on its child, and scaling by that tenant's own sampling ratio.
tags: [hard]
system: generated
scenarios: [healthy-reworked]
vars:
  cache: >-
    {{ (truth.topology.values() | selectattr('kind', '==', 'cache') | selectattr('operations.0.method', '==', 'GET')
    | max(attribute='operations.0.rate')).name }}
  tenant: "{{ truth.telemetry_defects['tenant-sampling'].subject }}"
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
  - lookups.missed >= 8
checks:
  - close: {got: miss_ratio, want: "{{ 100 * lookups.missed / lookups.all }}", within: 4%}
  - close:
      got: misses
      want: ["{{ lookups.missed * truth.telemetry_defects['tenant-sampling'].details.every }}", "{{ lookups.missed * served / traced }}"]
      within: 10%
      needs: [miss_ratio]
solutions:
  measured-sampling-ratio: {python: tenant_cache_misses.solve}
  ratio-from-the-annotation: {like: measured-sampling-ratio}
mistakes:
  ratio-from-the-dashboards-notes: {like: measured-sampling-ratio, fails: misses}
  sample-taken-for-everything: {like: measured-sampling-ratio, fails: misses}
  both-on-one-span: {like: measured-sampling-ratio, given: {join: "&&"}, fails: miss_ratio}
