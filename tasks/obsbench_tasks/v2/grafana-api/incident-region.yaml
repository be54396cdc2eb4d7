# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Reading a release's first canary and its rollback from old annotations, and writing the stretch between as a region.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  service: "{{ truth.topology.values() | selectattr('kind', '==', 'service') | map(attribute='name') | one_of('service') }}"
  minor: "{{ range(11, 40) | one_of('minor') }}"
  version: "0.{{ minor }}.0"
  ticket: "INC-{{ range(1000, 10000) | one_of('ticket') }}"
  began: "{{ now - range(7, 13) | one_of('days') * 86400 - range(0, 80000, 7) | one_of('began') }}"
  ended: "{{ began + range(3000, 9000, 11) | one_of('ended') }}"
setup:
  - each: "{{ range(range(1, 4) | one_of('earlier')) }}"
    post: /api/annotations
    body: &deploy
      time: "{{ (began - 250000 - item * 190000) * 1000 }}"
      tags: [deploy, "{{ service }}"]
      text: Deploy {{ service }} 0.{{ minor - 1 }}.{{ 2 - item }} by chen
  - {post: /api/annotations, body: {<<: *deploy, time: "{{ began * 1000 }}", text: "Deploy {{ service }} {{ version }} (canary) by hana"}}
  - each: "{{ range(range(1, 4) | one_of('waves')) }}"
    post: /api/annotations
    body:
      <<: *deploy
      time: "{{ (began + range(1500, 2000) | one_of('rollout') - item * 540) * 1000 }}"
      text: Deploy {{ service }} {{ version }} {{ '(%d%% of pods) ' | format(100 // 2 ** item) if item else '' }}by hana
  - each: "{{ range(120, 900, 130) | some_of('configs', range(1, 4) | one_of('tries')) }}"
    post: /api/annotations
    body:
      time: "{{ (ended - item) * 1000 }}"
      tags: [config, "{{ service }}"]
      text: Config {{ service }} revision 7be{{ item }}d applied by ines
  - {post: /api/annotations, body: {<<: *deploy, time: "{{ ended * 1000 }}", text: "Deploy {{ service }} 0.{{ minor - 1 }}.2 by ines"}}
  - each: "{{ range(1, range(2, 5) | one_of('later')) }}"
    post: /api/annotations
    body: {<<: *deploy, time: "{{ (ended + item * 70000) * 1000 }}", text: "Deploy {{ service }} 0.{{ minor }}.{{ item }} by hana"}
prompt: |
  For the postmortem of {{ ticket }}, a week or two back: shade the time that {{ service }} {{ version }} was out, from
  when it first went to any pod until it was rolled back. The deploy markers in Grafana have the times. I want one
  annotation, on the Edge overview dashboard only and on all of its graphs, tagged incident, with the ticket number
  in the text.
checks:
  - state:
      id: region
      that: one new annotation runs from the canary to the rollback, to the minute
      find: '[.created.annotation[] | {time, timeEnd}]'
      test: length == 1 and (.[0].time / 1000 - $began | fabs) <= 60 and (.[0].timeEnd / 1000 - $ended | fabs) <= 60
      weight: 2
  - state:
      id: placed
      that: it is on the whole of Edge overview, tagged incident, and names the ticket
      find: '[.created.annotation[] | {dashboardUID, panelId, tags, text}][0]'
      test: >-
        .dashboardUID == "edge-overview" and (.panelId // 0) == 0 and any(.tags[]; . == "incident")
        and (.text | test("(?<![0-9])\($ticket[4:])(?![0-9])"))
      needs: [region]
solutions:
  between-the-markers:
    given: {first: 0, scale: 1, board: Edge overview}
    steps:
      - {get: /api/search, keep: {uid: '(.[] | select(.title == $board) | .uid) // ""'}}
      - get: /api/annotations
        params: {tags: [deploy, $(service)]}
        keep:
          out: map(select(.text | contains(" \($version) ")) | .time) | sort
          back: map(.time | select(. > $out[-1])) | min
      - post: /api/annotations
        body:
          dashboardUID: $(uid)
          time: $($out[$first] / $scale)
          timeEnd: $($back / $scale)
          tags: [incident]
          text: $(ticket) bad release
mistakes:
  from-the-full-rollout: {like: between-the-markers, given: {first: 1}, fails: region}
  seconds-for-milliseconds: {like: between-the-markers, given: {scale: 1000}, fails: region}
  on-no-dashboard: {like: between-the-markers, given: {board: nothing}, fails: placed}
