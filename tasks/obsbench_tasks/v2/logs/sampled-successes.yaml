# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Noticing that success lines are a sample, and one that favours this tenant, before scaling their count.
tags: [hard, held-out]
scenarios: [healthy-reworked]
vars:
  service: "{{ [truth.names.pricing, truth.names.inventory] | one_of('service') }}"
  tenant: "{{ truth.flaws['tenant-sampling'].subject }}"
  hours: "{{ [8, 10, 12] | one_of('hours') }}"
prompt: |
  We're sizing a per-tenant quota for {{ service }}, starting with {{ tenant }}. Its logs name the tenant, so this
  should be quick: how many calls did it handle successfully for them in the last {{ hours }} hours? Within 10% will do.
  And what is the longest that one of its logged successes for them took in that time?
answer:
  calls: count
  longest: duration
facts:
  logged:
    logql: >-
      sum(count_over_time({service_name="{{ service }}", collector=""} |= "request completed"
      |= "tenant={{ tenant }} " [{{ hours }}h]))
    pick: .[0].value
  # The tenant's share at the edge, applied to the exact total, is the other fair estimate.
  apportioned:
    promql: >-
      sum(increase(grpc_server_handled_total{service="{{ service }}", grpc_code="OK"}[{{ hours }}h]))
      * sum(increase(tenant_requests_total{tenant="{{ tenant }}"}[{{ hours }}h]))
      / sum(increase(tenant_requests_total[{{ hours }}h]))
    pick: .[0].value
  longest:
    logql: >-
      max(max_over_time({service_name="{{ service }}"} |= "request completed" |= "tenant={{ tenant }} "
      | logfmt | unwrap duration(duration) [{{ hours }}h]) by (pod))
    pick: .[0].value
checks:
  - close: {got: longest, want: "{{ longest }}", within: 1%}
  - close:
      got: calls
      want: ["{{ logged * truth.flaws['tenant-sampling'].details.every }}", "{{ apportioned }}"]
      within: 10%
solutions:
  share-at-the-edge:
    steps:
      - promql: sum by (tenant) (increase(tenant_requests_total[$(hours)h]))
        keep: {sent: ".[] | select(.labels.tenant == $tenant).value", all_sent: map(.value) | add}
      - promql: sum(increase(grpc_server_handled_total{service="$(service)", grpc_code="OK"}[$(hours)h]))
        keep: {total: ".[0].value"}
      - logql: >-
          max_over_time({service_name="$(service)"} | logfmt | code="OK" | tenant="$(tenant)"
          | unwrap duration(duration) [$(hours)h]) by (service_name)
        keep: {longest: ".[0].value"}
    answer: {calls: $($total * $sent / $all_sent | round), longest: $(longest)}
  scaled-by-the-tenants-own-ratio:
    like: share-at-the-edge
    then:
      - logql: >-
          sum by (tenant) (count_over_time({service_name="$(service)", collector=""} | logfmt | code="OK" [$(hours)h]))
        keep: {own: ".[] | select(.labels.tenant == $tenant).value", logged: map(.value) | add}
      - logql: sum(count_over_time({log_type="access", collector=""} |= "tenant=$(tenant) " |= "trace_id=" [$(hours)h]))
        keep: {traced: ".[0].value"}
    answer: {calls: $($own * $sent / $traced | round)}
mistakes:
  lines-taken-for-calls: {like: scaled-by-the-tenants-own-ratio, answer: {calls: $(own)}, fails: calls}
  share-of-the-lines:
    like: scaled-by-the-tenants-own-ratio
    answer: {calls: $($total * $own / $logged | round)}
    fails: calls
  the-tenants-requests-at-the-edge: {like: share-at-the-edge, answer: {calls: $($sent | round)}, fails: calls}
