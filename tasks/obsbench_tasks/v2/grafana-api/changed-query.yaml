# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
include: [_changed-query]
tests: Finding the save that changed one panel's query, and undoing that alone while later edits stay.
tags: [hard]
checks:
  - state:
      that: the panel has the query from before its last change, and is otherwise as it was
      find: >-
        [.meant | .before, .after | .dashboard[$uid].panels[] | select(.title == "Error share")
        | .targets[].expr |= gsub("\\s"; "")]
      test: '.[1:] == [.[0] | .targets[0].expr = ($queries[$blamed - 1] | gsub("\\s"; ""))]'
      weight: 2
      needs: [commit]
may_change: [{kind: dashboard, uid: "{{ uid }}", panels: [Error share]}]
mistakes:
  back-to-the-first-query: {like: compared-the-versions, fails: state}
  restored-the-whole-version: {like: compared-the-versions, fails: guard}
