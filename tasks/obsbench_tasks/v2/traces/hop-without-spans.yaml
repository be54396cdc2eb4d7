# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A trace ends at a service that sends no spans, and its logs and metrics tell the rest.
tags: [medium]
# On the shop, since not every generated system has a service that sends no spans.
scenarios: [healthy]
vars:
  service: "{{ truth.names.recommendations }}"
  slow:
    traceql: '{ span.peer.service = "{{ service }}" && duration > 250ms }'
    from: "{{ now - 22 * 3600 }}"
    to: "{{ now - 600 }}"
    limit: 5000
    pick: "sort_by(-.spans[0].duration) | map({id, start: (.start | floor)})[:1]"
  id: "{{ slow[0].id }}"
prompt: |
  Trace {{ id }} spends most of its time calling {{ service }}. Which {{ service }} pod took that
  call, which version was that pod running, and how long did the request take by that pod's own account?
answer:
  pod: label
  version: version
  took: duration
facts:
  served:
    logql: '{service_name="{{ service }}"} |= "{{ id }}"'
    from: "{{ slow[0].start - 60 }}"
    to: "{{ slow[0].start + 60 }}"
    pick: 'map({pod: .labels.pod, took: (.line | capture("duration_ms=(?<ms>[0-9.]+)").ms | tonumber / 1000)})'
  pods: "{{ truth.topology.recommendations.pod_history | selectattr('name', 'eq', served[0].pod) | list }}"
fit:
  - served | length == 1
checks:
  - same: {got: pod, want: "{{ served[0].pod }}"}
  - same: {got: version, want: "{{ pods[0].version }}", weight: 0.5}
  - close: {got: took, want: "{{ served[0].took }}", within: 1%, at_least: 0.005, needs: [pod]}
solutions:
  logs-then-build-info:
    steps:
      - trace: $(id)
        keep: {call: '.[] | select(.attributes["peer.service"] == $service)', at: $call.start | floor}
      - logql: '{service_name="$(service)"} |= "$(id)"'
        from: $($at - 60)
        to: $($at + 60)
        keep: {pod: ".[0].labels.pod", ms: '.[0].line | capture("duration_ms=(?<ms>[0-9.]+)").ms'}
      - promql: last_over_time(app_build_info{pod="$(pod)"}[1h])
        at: $($at + 300)
        keep: {version: ".[0].labels.version"}
    answer: {pod: $(pod), version: $(version), took: $(ms) ms}
mistakes:
  the-client-spans-resource:
    like: logs-then-build-info
    answer: {pod: '$($call.resource["k8s.pod.name"])', version: '$($call.resource["service.version"])', took: $($call.duration)}
    fails: pod
  no-spans-so-unknowable: {like: logs-then-build-info, answer: {cannot_tell: not_collected}}
