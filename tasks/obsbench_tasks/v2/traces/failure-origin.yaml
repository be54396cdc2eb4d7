# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Following a chain of failed spans down to the one that threw, and reading its exception and pod.
tags: [easy]
system: generated
scenarios: [bad-deploy]
vars:
  found:
    traceql: >-
      { resource.service.name = "{{ truth.entry_service }}" && span.http.response.status_code = 502 && kind = server }
      >> { event.exception.type = "{{ truth.faults[0].details.error_type }}" }
    from: "{{ truth.faults[0].start }}"
    to: "{{ now }}"
    limit: 5000
    pick: map(select(.matched == 1) | .id)
  id: "{{ found | one_of }}"
prompt: |
  A customer got a 502, trace {{ id }}. Half the waterfall is red. Which service did the failure start in,
  on which pod, and what type of exception was it?
answer:
  service: {type: component, aliases: "{{ truth.aliases }}"}
  pod: label
  exception_type: label
facts:
  origin:
    trace: "{{ id }}"
    pick: >-
      map(select(.events != []) | {service, pod: .resource["k8s.pod.name"], type: .events[0].attributes["exception.type"]})
fit:
  - origin | length == 1
checks:
  - same: {got: service, want: "{{ origin[0].service }}", truth: "{{ truth.faults[0].component }}", weight: 0.5}
  - same: {got: pod, want: "{{ origin[0].pod }}"}
  - same:
      got: exception_type
      want: "{{ origin[0].type }}"
      also: ["{{ origin[0].type.split('.')[-1] }}"]
      truth: "{{ truth.faults[0].details.error_type }}"
solutions:
  deepest-failed-span:
    given: {place: -1}
    steps:
      - trace: $(id)
        keep: {span: "map(select(.error))[$place]"}
    answer:
      service: $($span.service)
      pod: $($span.resource["k8s.pod.name"])
      exception_type: $($span.events[0].attributes["exception.type"] // $span.attributes["error.type"])
mistakes:
  first-red-span: {like: deepest-failed-span, given: {place: 0}, fails: service}
  the-callers-side: {like: deepest-failed-span, given: {place: -2}, fails: pod}
