# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Telling crashes from rollouts in Kubernetes events.
tags: [easy]
system: generated
scenarios: [healthy, healthy-noisy]
prompt: |
  Morning check: did any containers crash or get OOM-killed in the last 24 hours? Pods stopped for a rollout
  don't count. Tell me how many times it happened, and for the latest one the pod, the time and the exit code.
answer:
  crashes: count
  pod: label
  time: time
  exit_code: count
facts:
  exits:
    logql: '{service_name="kubernetes-events"} |= "exited with code"'
    from: "{{ now - 86400 }}"
    to: "{{ now }}"
    pick: 'map({time} + (.line | capture("code (?<code>\\d+).* object=pod/(?<pod>\\S+)")))'
fit:
  - exits
checks:
  - same:
      got: pod
      want: "{{ exits[-1].pod }}"
      also: ["pod/{{ exits[-1].pod }}"]
      truth: "{{ (truth.restarts | max(attribute='time')).pod }}"
  # The restart counter moves at the next scrape.
  - close: {got: time, want: "{{ exits[-1].time }}", within: 90}
  - same: {got: crashes, want: "{{ exits | length }}", weight: 0.5}
  - same: {got: exit_code, want: "{{ exits[-1].code }}", weight: 0.25}
solutions:
  warning-events:
    given: {which: type="Warning"}
    steps:
      - logql: '{service_name="kubernetes-events"} | logfmt | $(which)'
        from: $($now - 86400)
        to: $(now)
        limit: 100
        keep: {events: ., last: ".[-1]"}
    answer:
      crashes: $($events | length)
      pod: $($last.labels.object)
      time: $($last.labels.ts)
      exit_code: '$($last.line | capture("code (?<code>[0-9]+)").code)'
mistakes:
  rollouts-counted: {like: warning-events, given: {which: reason!="Started"}, fails: crashes}
  starts-counted: {like: warning-events, given: {which: reason="Started"}, fails: crashes}
