# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Grades the diagnosis of `fault`, or of nothing wrong. A task adds the check `impact`, its evidence, and
# the solution `diagnose`, which builds on report.py.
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
  latest_deploy: "{{ truth.changes | selectattr('kind', '==', 'deploy') | selectattr('announced') | list | last }}"
  loudest:
    logql: &error_lines sum by (service_name) (count_over_time({log_type!="access", service_name=~".+"} | detected_level="error" [6h]))
    pick: max_by(.value).labels.service_name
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
mistakes:
  blame-the-latest-deploy:
    when: latest_deploy.component not in culprits
    steps:
      - get: /api/annotations
        params: {tags: deploy}
        keep: {deploy: max_by(.time)}
    answer:
      component: $($deploy.text | split(" ")[1])
      mechanism: code-error
      trigger: deploy
      onset: $($deploy.time / 1000)
    fails: component
  blame-the-loudest-service:
    when: loudest not in culprits
    steps:
      - logql: *error_lines
        allow_error: true
        keep: {noisiest: ". // [] | max_by(.value).labels.service_name"}
    answer: {component: $(noisiest), mechanism: code-error, trigger: none}
    fails: component
