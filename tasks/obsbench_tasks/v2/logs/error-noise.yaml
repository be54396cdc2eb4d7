# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_error-noise]
tests: Finding the commonest error line, and showing that it is not a count of failed requests.
tags: [medium]
scenarios: [healthy-noisy]
vars:
  noise: "{{ truth.decoys | selectattr('kind', 'eq', 'loud-error') | first }}"
  service: "{{ noise.component }}"
  message: "{{ noise.details.message }}"
mistakes:
  counted-one-page: {like: read-then-count, fails: times}
