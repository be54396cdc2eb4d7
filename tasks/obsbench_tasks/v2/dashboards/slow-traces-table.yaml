# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A Tempo search panel that follows an existing variable, and tells a span's duration from its trace's.
tags: [medium]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [bad-deploy]
vars:
  slow: "{{ range(30, 62, 2) | one_of('slow') }}"
  title: "{{ ['Slow requests', 'Slow traces', 'Latency examples', 'Traces to look at'] | one_of('title') }}"
prompt: |
  When the p95 on "HTTP services" looks bad, I want examples to click on. Add a table "{{ title }}" there that
  lists the traces in which the service selected at the top took more than {{ slow }} ms to handle a
  request, including whatever it waited for. It needn't follow the pod dropdown.
checks:
  - panel:
      uid: http-services
      title: "{{ title }}"
      shows: traces
      datasource: tempo
      query: '{resource.service.name="$service" && kind=server && duration > {{ slow }}ms}'
      views:
        - {last: 1h, pick: {service: "{{ truth.names.catalog }}"}}
        - {last: 2h, until: "{{ now - 7200 }}", pick: {service: "{{ truth.names.orders }}"}}
        - {last: 1h, pick: {service: "{{ truth.names.cart }}"}}
may_change:
  - {kind: dashboard, uid: http-services}
solutions:
  traceql: {python: slow_traces_table.solve}
  search-builder: {like: traceql}
mistakes:
  whole-trace-duration: {like: traceql, fails: panel}
  any-slow-span-in-the-trace: {like: traceql, fails: panel}
