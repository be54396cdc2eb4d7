# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Summing a number out of Java lines that mix currencies, over a window given in another time zone.
tags: [medium]
scenarios: [healthy]
vars:
  service: "{{ truth.names.payments }}"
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
  charges:
    logql: >-
      sum(count_over_time({service_name="{{ service }}"} |= "charge captured"
      |= "currency={{ currency }} tenant={{ tenant }} " [4h]))
    at: "{{ until }}"
    pick: .[0].value
  total:
    logql: >-
      sum(sum_over_time({service_name="{{ service }}"} |= "charge captured"
      |= "currency={{ currency }} tenant={{ tenant }} " | regexp `amount=(?P<amount>[0-9.]+)`
      | unwrap amount [4h]))
    at: "{{ until }}"
    pick: .[0].value
checks:
  - close: {got: charges, want: "{{ charges }}", within: 0.5%, at_least: 1}
  - close: {got: total, want: "{{ total }}", within: 0.5%}
solutions:
  unwrapped:
    given: {shift: 0, only_currency: true}
    steps:
      - keep:
          lines: >-
            "{service_name=\"\($service)\"} |= `charge captured` | logfmt"
            + " | tenant=`\($tenant)`" + if $only_currency then " | currency=`\($currency)`" else "" end
      - logql: sum(count_over_time($(lines) [$($until - $since)s]))
        at: $($until + $shift)
        keep: {charges: ".[0].value"}
      - logql: sum(sum_over_time($(lines) | unwrap amount [$($until - $since)s]))
        at: $($until + $shift)
        keep: {total: ".[0].value"}
    answer: {charges: $(charges), total: $(total)}
  added-up-from-pages:
    steps:
      - each: "[range($since; $until; 900)]"
        logql: '{service_name="$(service)"} |= "charge captured" |= "$(tenant)" |= "$(currency)"'
        from: $(item)
        to: $($item + 900)
        limit: 100
        keep: {amounts: 'add | map(.line | capture("amount=(?<a>[0-9.]+)").a | tonumber)'}
    answer: {charges: $($amounts | length), total: $($amounts | add)}
mistakes:
  currencies-added-together: {like: unwrapped, given: {only_currency: false}, fails: total}
  tokyo-time-read-as-utc: {like: unwrapped, given: {shift: 32400}}
