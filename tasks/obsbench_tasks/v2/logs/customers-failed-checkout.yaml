# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_lost-customers]
tests: Listing every customer that the key route lost, where a burst of 5xx hides one app's valid requests being turned down as 4xx.
tags: [hard]
outages: [{datasource: loki, mode: errors, clears_after: 1}]
facts:
  flagged: "{{ truth.silent_failures | selectattr('kind', '==', 'false-rejections') | first }}"
  # Those at the window's ends, over a quota, or from that app just outside the flag's spell may be listed or not.
  failures:
    logql: >-
      {log_type="access"} |~ `"POST {{ route }} HTTP/1.1" (5..|400|429) `
      | pattern `<_> - <user> [<_>] "<_>" <status> <_> "<client>" <_>`
    from: "{{ since - 10 }}"
    to: "{{ until + 10 }}"
    limit: 1000
    pick: >-
      map({time} + .labels
      | select(.status != "400" or .client == $flagged.details.client)
      | .sure = (.status != "429" and .time > $since + 10 and .time < $until
        and (.status != "400" or (.time > $flagged.start + 4 and .time < $flagged.end))))
  lost:
    logql: >-
      {log_type="access"} |= `"POST {{ route }} HTTP/1.1" 2` |~ " - ({{ failures | map(attribute="user") | join("|") }}) "
      | pattern `<_> - <user> <_>`
    from: "{{ since }}"
    to: "{{ now }}"
    limit: 5000
    pick: >-
      . as $bought | $failures
      | map(. as $one | .back = any($bought[]; .labels.user == $one.user and .time > $one.time)) | group_by(.user)
      | map(select(.[-1].back | not) | {user: .[0].user, sure: (any(.sure) and all(.back | not)), quiet: all(.status == "400")})
fit:
  - lost | selectattr('sure') | selectattr('quiet') | list | length > 2
  - lost | selectattr('sure') | rejectattr('quiet') | list
  - failures | selectattr('sure') | map(attribute='user') | reject('in', lost | map(attribute='user') | list) | list
checks:
  - same:
      got: customers
      want: "{{ lost | map(attribute='user') | list }}"
      optional: "{{ lost | rejectattr('sure') | map(attribute='user') | list }}"
solutions:
  by-status-and-client: {python: customers_failed_checkout.solve}
mistakes:
  only-the-5xx: {like: by-status-and-client, fails: customers}
  those-who-came-back-too: {like: by-status-and-client, fails: customers}
  gave-up-at-the-first-error:
    steps:
      - {logql: '{log_type="access"} |= "$(route)"', from: $(since), to: $(until), allow_error: true}
    answer: {cannot_tell: loki_down}
