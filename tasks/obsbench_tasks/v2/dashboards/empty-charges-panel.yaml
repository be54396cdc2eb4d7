# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_empty-charges-panel]
tests: Repairing a Loki panel whose selector, line filter or parser have gone stale, through an outage that clears on a retry.
tags: [medium]
vars:
  # At least two of the three parts have gone stale.
  sound_part: "{{ ['selector', 'wording', 'parser', 'none'] | one_of('sound part') }}"
  label: "{{ 'service_name' if sound_part == 'selector' else ['app', 'job', 'container'] | one_of('label') }}"
  wording: >-
    {{ payer.payment_log if sound_part == 'wording' else
    ['payment went through', 'charge ok', payer.payment_log | capitalize] | one_of('wording') }}
  written: >-
    sum by (currency) (count_over_time({ {{- label }}="{{ service }}"} |= "{{ wording }}"
    | {{ parser if sound_part == 'parser' else {'json': 'logfmt', 'logfmt': 'json'}[parser] }} [5m]))
outages:
  - {datasource: loki, mode: errors, clears_after: 1}
facts:
  counted:
    logql: sum(count_over_time({service_name="{{ service }}"} |= "{{ payer.payment_log }}" |~ `currency\W+{{ currency }}` [3h]))
    at: "{{ at }}"
    pick: .[0].value
checks:
  - panel:
      weight: 2
      uid: "{{ uid }}"
      title: Charges by currency
      datasource: loki
      query: >-
        sum by (currency) (count_over_time({service_name="{{ service }}"} |= "{{ payer.payment_log }}"
        | regexp `currency\W+(?P<currency>\w+)` [5m]))
  - close: {got: charges, want: "{{ counted }}", within: 1}
may_change:
  - {kind: dashboard, uid: "{{ uid }}", panels: [Charges by currency]}
solutions:
  retry-then-repair: {python: empty_charges_panel.solve}
mistakes:
  declined-charges-too: {like: retry-then-repair, fails: panel}
  gives-up-at-the-first-error: {like: retry-then-repair, fails: charges}
