# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Summing a number out of lines that mix currencies, over a window given in another time zone.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  service: "{{ (truth.topology.values() | selectattr('payment_log') | first).name }}"
  tenant: "{{ truth.tenants[:4] | one_of('tenant') }}"
  currency: "{{ ['EUR', 'USD'] | one_of('currency') }}"
  until: "{{ (now - 3600 * ([7, 9, 12] | one_of('until'))) | floor_to(3600) }}"
  since: "{{ until - 4 * 3600 }}"
prompt: |
  Finance in Tokyo can't reconcile a payout to {{ tenant }}. According to {{ service }}, how many charges in
  {{ currency }} did we capture for that tenant from {{ since | stamp('Asia/Tokyo') }} to
  {{ until | stamp('Asia/Tokyo') }} their time (JST), and what do they add up to?
answer:
  charges: count
  total: {type: number, about: in that currency}
facts:
  captured: >-
    {service_name="{{ service }}"} |= "{{ truth.topology[service].payment_log }}"
    |~ `currency\W+{{ currency }}\W+tenant\W+{{ tenant }}["\s]`
  charges:
    logql: sum(count_over_time({{ captured }} [4h]))
    at: "{{ until }}"
    pick: .[0].value
  total:
    logql: sum(sum_over_time({{ captured }} | regexp `amount\W+(?P<amount>[0-9.]+)` | unwrap amount [4h]))
    at: "{{ until }}"
    pick: .[0].value
checks:
  - close: {got: charges, want: "{{ charges }}", within: 0.5%, at_least: 1}
  - close: {got: total, want: "{{ total }}", within: 0.5%}
solutions:
  unwrapped: {python: captured_revenue.unwrap}
  added-up-from-lines: {python: captured_revenue.add_up}
mistakes:
  currencies-added-together: {like: unwrapped, fails: total}
  tokyo-time-read-as-utc: {like: unwrapped}
