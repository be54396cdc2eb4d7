# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-trace, _tangled]
tests: A service whose metrics have stopped is not the cause, and its traffic is read from its callers.
tags: [hard]
scenarios: [two-faults-blind-spot, two-faults-blind-spot, two-faults-blind-spot-errors]
vars:
  silent: "{{ truth.faults[1].component }}"
prompt: |
  Two things. Customers were having a bad time at {{ at | stamp }}: diagnose that for me. And I'm told that
  one service's own request graphs have been blank for a while. Which service is that, and how many calls did
  the others make to it in the last 30 minutes?
answer:
  blank_service: label
  calls: count
facts:
  attempts:
    promql: sum(increase(dependency_request_duration_seconds_count{dependency="{{ silent }}"}[30m]))
    pick: .[0].value
checks:
  - same: {got: blank_service, want: "{{ silent }}"}
  - close: {id: impact, got: calls, want: "{{ attempts }}", within: 5%, needs: [blank_service]}
solutions:
  diagnose:
    then:
      - keep: {blank: '$signs | map(select(.mechanism == "telemetry-loss"))[0].component'}
      - promql: sum(increase(dependency_request_duration_seconds_count{dependency="$(blank)"}[30m]))
        keep: {calls: ".[0].value | round"}
    answer: {blank_service: $(blank), calls: $(calls)}
mistakes:
  blame-the-blank-service:
    like: diagnose
    answer: {component: $(blank), mechanism: telemetry-loss}
    fails: component
