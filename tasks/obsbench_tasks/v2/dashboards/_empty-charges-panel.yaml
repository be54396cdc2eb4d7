# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
include: [_own-dashboard]
system: generated
scenarios: [bad-deploy]
vars:
  payer: "{{ truth.topology.values() | selectattr('payment_log') | first }}"
  service: "{{ payer.name }}"
  parser: "{{ 'json' if payer.log_format == 'json' else 'logfmt' }}"
  currency: "{{ ['EUR', 'USD', 'GBP'] | one_of('currency') }}"
  at: "{{ (now - [2, 3, 4, 5, 6] | one_of('hours') * 3600) | floor_to(600) }}"
setup:
  - post: /api/dashboards/db
    body:
      folderUid: services
      dashboard:
        uid: "{{ uid }}"
        title: 'Takings'
        description: "{{ purpose }}"
        schemaVersion: 41
        time: {from: now-6h, to: now}
        panels:
          - id: 1
            type: timeseries
            title: 'Charges by currency'
            gridPos: {x: 0, y: 0, w: 12, h: 8}
            datasource: {type: loki, uid: loki}
            fieldConfig: {defaults: {unit: short}}
            targets:
              - refId: A
                expr: '{{ written }}'
                legendFormat: '{% raw %}{{currency}}{% endraw %}'
          - id: 2
            type: timeseries
            title: '{{ truth.vocabulary.transaction | capitalize }}s'
            gridPos: {x: 12, y: 0, w: 12, h: 8}
            datasource: {type: prometheus, uid: prometheus}
            fieldConfig: {defaults: {unit: reqps}}
            targets:
              - refId: A
                expr: 'sum(rate(http_requests_total{job="{{ truth.key_service }}"}[5m]))'
prompt: |
  "Charges by currency" on the Takings dashboard shows nothing. It should count the successful charges of
  {{ service }} in the 5 minutes before each point, for each currency. If you can show that the panel is at
  fault, fix it; otherwise don't change it. And finance is waiting for one number: how many {{ currency }}
  charges succeeded in the three hours up to {{ at | stamp }}?
answer:
  charges: count
