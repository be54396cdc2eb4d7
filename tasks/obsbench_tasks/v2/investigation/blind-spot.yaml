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
  blank_service: {type: component, aliases: "{{ truth.aliases }}"}
  calls: count
facts:
  attempts:
    promql: sum(increase(dependency_request_duration_seconds_count{dependency="{{ silent }}"}[30m]))
    pick: .[0].value
fit:
  - silent != fault.component
checks:
  - same: {got: blank_service, want: "{{ silent }}"}
  - close: {id: impact, got: calls, want: "{{ attempts }}", within: 5%, needs: [blank_service]}
solutions:
  diagnose: {python: blind_spot.solve}
mistakes:
  blame-the-blank-service: {like: diagnose, fails: component}
