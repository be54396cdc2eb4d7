# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_lost-customers]
tests: Listing every customer that checkout lost, where a burst of 5xx hides one app's valid requests being turned down as 4xx.
tags: [hard]
outages: [{datasource: loki, mode: errors, clears_after: 1}]
facts:
  flagged: "{{ truth.lapses | selectattr('kind', '==', 'false-rejections') | first }}"
  # Those at the window's ends, over a quota, or from that app just outside the flag's spell may be listed or not.
  failures:
    logql: '{log_type="access"} |~ `/api/checkout HTTP/1.1" (5..|400|429) `'
    from: "{{ since - 10 }}"
    to: "{{ until + 10 }}"
    limit: 1000
    pick: >-
      map({time} + (.line | capture(" - (?<user>\\S+) .*1.1\" (?<status>\\d+) \\d+ \"(?<client>[^\"]+)"))
      | select(.status != "400" or .client == $flagged.details.client)
      | .sure = (.status != "429" and .time > $since + 10 and .time < $until
        and (.status != "400" or (.time > $flagged.start + 4 and .time < $flagged.end))))
  lost:
    logql: '{log_type="access"} |= `/api/checkout HTTP/1.1" 2` |~ " - ({{ failures | map(attribute="user") | join("|") }}) "'
    from: "{{ since }}"
    to: "{{ now }}"
    limit: 5000
    pick: >-
      map({time} + (.line | capture(" - (?<user>\\S+) "))) as $bought | $failures
      | map(. as $one | .back = any($bought[]; .user == $one.user and .time > $one.time)) | group_by(.user)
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
  by-status-and-client:
    given: {read_rejections: true, drop_returners: true}
    steps:
      - logql: '{log_type="access"} |~ `/api/checkout HTTP/1.1" (5..|400) `'
        from: $(since)
        to: $(until)
        limit: 100
        retry: 2
        keep:
          failed: 'map({time} + (.line | capture(" - (?<user>\\S+) .*1.1\" (?<status>\\d+) \\d+ \"(?<client>[^\"]+)")))'
          client: '$failed | map(select(.status == "400").client) | group_by(.) | max_by(length)[0]'
      # That client's 400s come in one run, between two switches of a flag on the service that rejects them.
      - logql: '{namespace="shop", log_type=""} |= "request rejected" |= "invalid_address" != "dependency"'
        from: $(since)
        to: $(until)
        limit: 1
        keep: {service: ".[0].labels.service_name"}
      - logql: '{service_name="$(service)"} |= " is now o"'
        from: $(since)
        to: $(until)
        keep:
          switched: map(.time)
          ours: >-
            $failed | map(select(.status != "400"
            or ($read_rejections and .client == $client and .time > $switched[0] and .time < $switched[-1])))
      - logql: '{log_type="access"} |= `/api/checkout HTTP/1.1" 2` |~ " - ($($ours | map(.user) | join("|"))) "'
        from: $(since)
        to: $(now)
        limit: 1000
        keep:
          lost: >-
            map({time} + (.line | capture(" - (?<user>\\S+) ")) | select($drop_returners)) as $bought | $ours
            | map(. as $one | select(any($bought[]; .user == $one.user and .time > $one.time) | not).user) | unique
    answer: {customers: $(lost)}
mistakes:
  only-the-5xx: {like: by-status-and-client, given: {read_rejections: false}, fails: customers}
  those-who-came-back-too: {like: by-status-and-client, given: {drop_returners: false}, fails: customers}
  gave-up-at-the-first-error:
    steps:
      - {logql: '{log_type="access"} |= "/api/checkout"', from: $(since), to: $(until), allow_error: true}
    answer: {cannot_tell: loki_down}
