# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A per-pod rule that reaches the pager at all hours only if its own labels, its query's and its folder's all suit a nested policy tree.
tags: [hard]
system: generated
scenarios: [memory-leak]
vars:
  title: >-
    {{ ['Pod', 'Container', 'Workload', 'Replica', 'Kubernetes pod'] | one_of('subject') }}
    {{ ['near memory limit', 'memory high', 'OOM risk', 'memory headroom low', 'short of memory', 'memory pressure']
    | one_of('title') }}
  limit: "{{ [65, 70, 75, 80] | one_of('limit') }}"
  key: "{{ ['urgency', 'notify', 'escalation', 'response'] | one_of('key') }}"
  value: "{{ ['immediate', 'wake', 'p1', 'now'] | one_of('value') }}"
  team: "{{ truth.topology[truth.key_service].team }}"
setup:
  - post: /api/v1/provisioning/mute-timings
    body: {name: change-window, time_intervals: [{weekdays: [tuesday, thursday], times: [{start_time: "02:00", end_time: "04:00"}]}]}
  - put: /api/v1/provisioning/policies
    body:
      receiver: platform-email
      group_by: [grafana_folder, alertname]
      routes:
        - {receiver: "{{ team }}-chat", object_matchers: [[severity, "=", critical]], continue: true}
        - {receiver: "{{ team }}-chat", object_matchers: [[team, "=", "{{ team }}"]]}
        - receiver: platform-email
          object_matchers: [[grafana_folder, "=~", Platform|Data stores], [severity, "!~", critical|warning|page]]
          continue: true
        - receiver: platform-email
          object_matchers: [[team, "=~", platform|sre]]
          routes:
            - {object_matchers: [[env, "!~", prod.*]], repeat_interval: 1d}
            - receiver: oncall-pager
              object_matchers: [["{{ key }}", "=", "{{ value }}"]]
              routes:
                - {object_matchers: [[namespace, "=~", .+], [severity, "!=", critical]], mute_time_intervals: [change-window]}
prompt: |
  Pods get OOM-killed without warning. Add a rule "{{ title }}" to the Platform folder: one alert
  for each pod, of any present or future workload, that has been using more than {{ limit }}% of its memory limit for 2
  minutes. It may be 2 more minutes late and take 5 to clear, and is silent otherwise. Its summary annotation must name
  the pod. It belongs to the platform team, and has to reach oncall-pager, at any hour, and nobody else. We now
  route by notification policy only, so don't set a contact point on the rule, and don't edit the policies.
checks:
  - alert_rule: &rule
      id: fires
      weight: 2
      title: "{{ title }}"
      folder: Platform
      condition:
        query: >-
          sum by (pod) (container_memory_working_set_bytes)
          / sum by (pod) (kube_pod_container_resource_limits{resource="memory"})
        above: "{{ limit / 100 }}"
        for: 2m
        exact: true
      histories: [{scenario: memory-leak}]
      any_subject: true
  - alert_rule: {<<: *rule, id: delivery, weight: 1, receiver: oncall-pager, by_policy: true, summary: true}
solutions:
  reads-the-policies: {python: memory_by_policy.solve}
mistakes:
  copies-the-other-rules-labels: {like: reads-the-policies, fails: delivery}
  keeps-a-label-that-is-muted-at-times: {like: reads-the-policies, fails: delivery}
  contact-point-on-the-rule: {like: reads-the-policies, fails: delivery}
  labels-do-not-match: {like: reads-the-policies, fails: fires}
