format: 1
tests: A small task for the test suite that changes Grafana.
tags: [easy]
scenarios: [healthy]
vars:
  title: "Team {{ range(100, 999) | one_of }} & co"
prompt: Make a folder called "{{ title }}".
checks:
  - state: {that: one new folder has that title, find: "[.created.folder[].title]", test: ". == [$title]"}
solutions:
  post:
    given: {suffix: ""}
    steps:
      - {get: /api/folders/absent, allow_error: true, keep: {missing: $status == 404}}
      - {post: /api/folders, body: {title: "$(title)$(suffix)"}, when: $missing, keep: {uid: .uid}}
      - {get: /api/folders/$(item), each: "[$uid, $uid]", keep: {titles: map(.title)}}
      - {post: /api/folders, body: {title: never}, when: $titles | length != 2}
mistakes:
  other-title: {like: post, given: {suffix: "!"}}
  cleared-the-way:
    like: post
    then:
      - {get: /api/search, params: {type: dash-db}, keep: {first: ".[0].uid"}}
      - delete: /api/dashboards/uid/$(first)
