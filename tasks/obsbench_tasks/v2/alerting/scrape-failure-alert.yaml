# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: A rule that must fire on a value of zero, once for each service rather than each pod.
tags: [easy]
# On the shop, where the acceptance tests play it with work of their own.
scenarios: [dead-exporter]
vars:
  title: "{{ ['Metrics missing', 'Scrapes failing', 'Flying blind', 'Cannot scrape', 'Exporter down'] | one_of('title') }}"
  wait: "{{ [3, 7, 11, 15] | one_of('wait') }}"
  folder: "{{ ['Platform', 'Services'] | one_of('folder') }}"
prompt: |
  We lost a service's metrics for hours and nobody noticed. Add an alert rule "{{ title }}" to the {{ folder }}
  folder, for any service whose pods Prometheus has been failing to scrape for {{ wait }} minutes. One alert
  for each service, with its name in a label, not one for each pod, and services that we add later count too.
  Up to 2 minutes late and 5 minutes to clear are fine. While all is well it must send nothing, no-data notifications included.
checks:
  - alert_rule:
      title: "{{ title }}"
      folder: "{{ folder }}"
      condition:
        query: [max by (job) (up), min by (job) (up)]
        below: 0.5
        for: "{{ wait }}m"
      histories: [{scenario: dead-exporter}, {scenario: dead-exporter}]
      any_subject: true
solutions:
  below-one: {python: scrape_failure.solve}
  count-of-dead-pods: {like: below-one}
mistakes:
  zero-is-not-above-zero: {like: below-one, fails: alert_rule}
  one-for-each-pod: {like: below-one, fails: alert_rule}
  todays-services-by-name: {like: below-one, fails: alert_rule}
  no-data-while-all-is-well: {like: below-one, fails: alert_rule}
