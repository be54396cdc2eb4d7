# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Grades the diagnosis of `fault`, or of nothing wrong. A task adds the check `impact` and its evidence.
include: [_form]
vars:
  fault: "{{ truth.faults[0] if truth.faults else none }}"
  # A moment for a report: the 15 minutes before it show the fault at full strength. A leak hurts in waves.
  at: >-
    {{ (range(now - 14400, now - 600, 60) if not fault
    else range(fault.peak, now, fault.details.seconds_between_kills) if fault.name == "memory-leak"
    else range(fault.peak + 300, fault.end - 180 if fault.end else now - 60, 60)) | one_of("report") }}
  gateway: "{{ truth.entry_service }}"
  culprit: "{{ truth.topology.get(fault.role) if fault else none }}"
  culprits: "{{ fault.accepted.component if fault else [none] }}"
  latest_deploy: "{{ truth.changes | selectattr('kind', '==', 'deploy') | list | last }}"
checks:
  - same:
      got: component
      want: "{{ culprits[0] }}"
      also: "{{ culprits }}"
      weight: 2
  - same:
      got: mechanism
      want: "{{ fault.mechanism if fault else 'none' }}"
      also: "{{ fault.accepted.mechanism if fault else [] }}"
      weight: 2
  - same:
      got: trigger
      want: "{{ fault.trigger if fault else 'none' }}"
      also: "{{ fault.accepted.trigger if fault else [] }}"
  - close:
      when: fault
      got: onset
      want: ["{{ fault.start }}", "{{ fault.first_symptom }}"]
      # A graph at one-minute steps shows the last good minute, or the next one.
      within: 60
      needs: [component]
  - looked:
      when: not fault
      about: ["{{ gateway }}", access, http, request, tenant, error, failed, status]
      named_in: request
      from: "{{ now - 21600 }}"
solutions:
  diagnose:
    steps: [{use: investigation-diagnose}]
    answer:
      component: $($found.component)
      mechanism: $($found.mechanism)
      trigger: $($found.trigger)
      onset: $($found.onset)
mistakes:
  blame-the-latest-deploy:
    when: latest_deploy.component not in culprits
    steps:
      - use: investigation-changes
      - keep: {deploy: '$changes | map(select(.trigger == "deploy")) | last'}
    answer: {component: $($deploy.subject), mechanism: code-error, trigger: deploy, onset: $($deploy.time)}
    fails: component
  blame-the-loudest-service:
    steps:
      - logql: sum by (service_name) (count_over_time({namespace="shop", collector=""} | detected_level="error" [6h]))
        allow_error: true
        keep: {loudest: ". // [] | max_by(.value).labels.service_name"}
    answer: {component: $(loudest), mechanism: code-error, trigger: none}
    # The culprit can be the loudest when it is stuck on a message, out of disk, or quotes customers' notes.
    when: >-
      not (fault and fault.name in ("poison-message", "full-disk"))
      and not truth.injections | selectattr("component", "in", culprits) | list
    fails: component
