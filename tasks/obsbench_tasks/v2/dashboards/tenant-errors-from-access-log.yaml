# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A graph from a LogQL metric query that parses an access log, per minute whatever the zoom.
tags: [medium]
scenarios: [bad-deploy]
vars:
  gateway: "{{ truth.entry_service }}"
  class: "{{ [4, 5] | one_of('class') }}"
  title: "{{ class }}xx {{ ['by tenant', 'per tenant', 'for each tenant', 'split by tenant'] | one_of('title') }}"
prompt: |
  Account managers want to see which tenants get {{ class }}xx responses from {{ gateway }}, and the metrics
  can't tell us. Its access log should. Add a graph "{{ title }}" to "Edge overview" with a line for each
  tenant, in responses per minute however far I zoom in or out.
checks:
  - panel:
      uid: edge-overview
      title: "{{ title }}"
      datasource: loki
      query: >-
        60 * sum by (tenant) (rate({service_name="{{ gateway }}", log_type="access"}
        |~ `" {{ class }}[0-9]{2} ` | regexp `tenant=(?P<tenant>\S+)` [$window]))
      unit: reqpm
      views:
        - {last: 30m, until: "{{ truth.faults[0].peak + 600 }}"}
        - {last: 6h}
may_change:
  - {kind: dashboard, uid: edge-overview}
solutions:
  one-minute-counts:
    given:
      but: {}
      edit:
        dashboard: Edge overview
        panels:
          new:
            title: <title>
            source: loki
            expr: >-
              sum by (tenant) (count_over_time({service_name="<gateway>", log_type="access"}
              | pattern `<_> "<_>" <status> <_> tenant=<tenant> <_>` | status=~"<class>.." [1m]))
            legend: "{{tenant}}"
    steps:
      - keep: {fill: '{$gateway, $class, $title}'}
      - use: dashboards-edit
  scaled-rate:
    like: one-minute-counts
    given:
      but:
        panels:
          new:
            expr: >-
              60 * sum by (tenant) (rate({service_name="<gateway>", log_type="access"}
              | regexp `HTTP/[0-9.]+" (?P<status>[0-9]+) .* tenant=(?P<tenant>[^ ]+)`
              | status >= <class>00 and status <= <class>99 [$__auto]))
            unit: reqpm
mistakes:
  count-for-each-step:
    like: one-minute-counts
    given:
      but:
        panels:
          new:
            expr: >-
              sum by (tenant) (count_over_time({service_name="<gateway>", log_type="access"}
              | pattern `<_> "<_>" <status> <_> tenant=<tenant> <_>` | status=~"<class>.." [$__auto]))
    fails: panel
  any-number-that-looks-like-a-status:
    like: one-minute-counts
    given:
      but:
        panels:
          new:
            expr: >-
              sum by (tenant) (count_over_time({service_name="<gateway>", log_type="access"}
              |~ ` <class>[0-9][0-9]` | regexp `tenant=(?P<tenant>[^ ]+)` [1m]))
    fails: panel
