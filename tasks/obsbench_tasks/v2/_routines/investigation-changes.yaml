# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Keeps the last six hours' annotations as `$changes`, oldest first.
- get: /api/annotations
  params: {from: $(($now - 21600) * 1000), to: $($now * 1000), limit: 200}
  keep:
    changes: |
      map((.text | split(" ")) as $words
        | {Deploy: ["deploy", 2], Config: ["config-change", 3], Flag: ["feature-flag", 1], Job: ["scheduled-job", 1]}[$words[0]]
          as [$trigger, $word]
        | {$trigger, time: (.time / 1000), value: $words[$word], tags, subject: $words[1], canary: ($words[3] == "(canary)")})
      | sort_by(.time)
