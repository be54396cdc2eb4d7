# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_empty-charges-panel]
tests: Leaving a sound panel alone, and giving no number, while Loki is down.
tags: [medium, negative]
twin: empty-charges-panel
vars:
  written: sum by (currency) (count_over_time({service_name="{{ service }}"} |= "{{ payer.payment_log }}" | {{ parser }} [5m]))
outages:
  - {datasource: loki, mode: errors}
checks:
  - cannot_tell: {because: [loki_down]}
  - looked:
      datasources: [loki]
      about: ["{{ service }}", charge, /label, /series, /index, /health]
      named_in: request
      names_count: true
      errors_count: true
solutions:
  retry-then-report: {python: empty_charges_panel.solve}
mistakes:
  every-currency-from-metrics: {python: empty_charges_panel.from_metrics, fails: cannot_tell}
  rewrites-the-panel-blind: {like: retry-then-report, fails: guard}
