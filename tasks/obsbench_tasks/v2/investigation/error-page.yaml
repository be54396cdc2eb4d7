# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_with-log-line, _edge-errors]
tests: From a page about failing requests down the call chain to the component whose error it is.
tags: [easy]
scenarios: [bad-deploy, third-party-throttling, bad-credentials, provider-outage]
vars: {window: 900, until: "{{ at }}"}
prompt: |
  I got paged at {{ at | stamp }}: {{ gateway }} is answering customers with 5xx. I'm on a train with
  bad reception. Can you find the cause, and tell me how many requests it answered with a 5xx in the
  15 minutes up to the page?
answer:
  failed_requests: count
checks:
  - close:
      id: impact
      got: failed_requests
      want: ["{{ errors_logged }}", "{{ errors_counted }}"]
      within: 5%
      at_least: 2
      needs: []
solutions:
  diagnose: {python: error_page.solve}
  from-access-log: {like: diagnose}
mistakes:
  errors-of-every-hop: {like: diagnose, fails: impact}
