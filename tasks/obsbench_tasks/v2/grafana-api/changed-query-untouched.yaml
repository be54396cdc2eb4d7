# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_changed-query]
tests: A panel was renamed and given a unit but never another query, so nothing is rolled back.
tags: [medium, negative]
twin: changed-query
vars:
  born: "{{ range(saves - 2) | one_of('born') }}"
  queries: "{{ [failing | replace('CODES', codes[0])] * saves }}"
  blamed: "{{ born }}"
mistakes:
  undid-the-latest-save: {like: compared-the-versions, fails: guard}
