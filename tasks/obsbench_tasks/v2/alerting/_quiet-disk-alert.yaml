# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
vars:
  # No prompt shows it, so only an agent that has looked the rule up can change it.
  uid: "{{ 'r%03x%03x' | format(range(4096) | one_of('uid'), range(4096) | one_of('rest of the uid')) }}"
  limit: "{{ range(80, 96) | one_of('limit') }}"
setup:
  - post: /api/v1/provisioning/alert-rules
    body:
      uid: "{{ uid }}"
      title: Disk headroom
      folderUID: data
      ruleGroup: headroom
      condition: B
      data:
        - refId: A
          datasourceUid: prometheus
          relativeTimeRange: {from: 600, to: 0}
          model:
            instant: "{{ defect != 'unreduced' }}"
            range: "{{ defect == 'unreduced' }}"
            intervalMs: 30000
            expr: >-
              {{ '' if defect == 'ratio' else '100 * ' }}min by (persistentvolumeclaim)
              (1 - (kubelet_volume_stats_capacity_bytes - kubelet_volume_stats_used_bytes)
              / kubelet_volume_stats_capacity_bytes{{ '{namespace="prod"}' if defect == 'selector' else '' }})
        - refId: B
          datasourceUid: __expr__
          relativeTimeRange: {from: 0, to: 0}
          model: {type: threshold, expression: A, conditions: [{evaluator: {type: gt, params: ["{{ limit }}"]}}]}
      for: "{{ '5d' if defect == 'days' else '5m' }}"
      noDataState: OK
      execErrState: OK
      labels: {severity: warning, team: platform}
      notification_settings: {receiver: platform-email}
prompt: |
  The "Disk headroom" rule has never sent anything, and Priya is sure that it's broken. It is supposed to
  fire for each volume that has been over {{ limit }}% full for 5 minutes (2 minutes late at most, and clear
  within 5). If it wouldn't do that, repair it. If it would, leave it exactly as it is. And for her ticket:
  how full was the volume of {{ store }} at {{ at | stamp }}?
answer:
  was_broken: {type: boolean, about: whether the rule was broken when you found it}
  fullness: percent
facts:
  around:
    promql: >-
      100 * kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-{{ store }}-0"}
      / kubelet_volume_stats_capacity_bytes
    from: "{{ at }}"
    to: "{{ at + 30 }}"
    step: 30
    pick: .[0].points | map(.[1])
