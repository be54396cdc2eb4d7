# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
format: 2
tests: Moving and tagging exactly the dashboards that have a tag, into a new nested folder, with their uids and other tags.
tags: [medium]
system: generated
scenarios: [healthy]
vars:
  team: "{{ ['otter', 'heron', 'lynx', 'marten', 'plover', 'ibex'] | one_of('team') }}"
  folder: "Team {{ team | capitalize }}"
  mark: "cc-{{ range(1000, 10000) | one_of('mark') }}"
  uids: "{{ ('d' ~ range(10000, 100000) | some_of('uids', range(2, 7) | one_of('count')) | sort | join(' d')).split() }}"
  titles: >-
    {{ ['Release health', 'Rollout progress', 'Client versions', 'Build drift', 'Version spread', 'Deploy watch',
    'Upgrade tracker', 'Fleet versions'] | some_of('titles') }}
setup:
  - each: "{{ uids }}"
    post: /api/dashboards/db
    body:
      folderUid: "{{ ['', 'platform', 'data', 'services'] | one_of('folder' ~ item) }}"
      dashboard: &board
        uid: "{{ item }}"
        title: "{{ titles[uids.index(item)] }}"
        tags: "{{ ['team-' ~ team] + [[], ['oncall'], ['database'], ['oncall', 'release']] | one_of('tags' ~ item) }}"
        schemaVersion: 41
        panels:
          - id: 1
            type: timeseries
            title: Pods by version
            datasource: {type: prometheus, uid: prometheus}
            gridPos: {x: 0, y: 0, w: 24, h: 8}
            targets: [{refId: A, expr: count by (version) (app_build_info)}]
  - post: /api/dashboards/db
    body: {folderUid: archive, dashboard: {<<: *board, uid: releases-v1, title: Releases v1, tags: ["team-{{ team }}"]}}
  - post: /api/dashboards/db
    body: {folderUid: services, dashboard: {<<: *board, uid: handover, title: "{{ team | capitalize }} handover", tags: [team-sre]}}
  - post: /api/dashboards/db
    body: {folderUid: services, dashboard: {<<: *board, uid: trials, title: Canary trials, tags: ["team-{{ team }}-labs"]}}
prompt: |
  The dashboards tagged team-{{ team }} are scattered all over. Make a folder "{{ folder }}" inside Services and move
  them there, and give each one the tag {{ mark }} as well, for finance. Whatever is in Archive stays as it is.
  People have bookmarks, so the links have to keep working.
checks:
  - state:
      id: moved
      that: the team's dashboards, and no others, are in one new folder inside Services
      find: >-
        [.created.folder[] | select((.title | ascii_downcase) == ($folder | ascii_downcase) and .parentUid == "services")
        | .uid] as $new
        | [.after.dashboard | to_entries[] | select([.value.folderUid] == $new) | .key] | sort
      want: "{{ uids }}"
  - state:
      id: tagged
      that: each of them has its old tags and the new one
      find: '. as $all | $uids | map({was: $all.before.dashboard[.].tags, is: $all.after.dashboard[.].tags})'
      test: all((.was + [$mark] | unique) == (.is | unique))
may_change:
  - {each: "{{ uids }}", kind: dashboard, uid: "{{ item }}", fields: [folderUid, tags]}
solutions:
  by-tag:
    given: {spare: Archive, parent: services, keeps: 99}
    steps:
      - {post: /api/folders, body: {title: $(folder), parentUid: $(parent)}, keep: {home: .uid}}
      - {get: /api/search, params: {tag: team-$(team)}, keep: {found: map(select(.folderTitle != $spare) | .uid)}}
      - {each: $found, get: /api/dashboards/uid/$(item), keep: {boards: "map(.dashboard | .tags |= .[:$keeps] + [$mark])"}}
      - {each: $boards, post: /api/dashboards/db, body: {dashboard: $(item), folderUid: $(home), overwrite: true}}
mistakes:
  took-the-archived-one-too: {like: by-tag, given: {spare: nothing}, fails: guard}
  replaced-the-tags: {like: by-tag, given: {keeps: 0}, fails: tagged}
  folder-at-the-top: {like: by-tag, given: {parent: ""}, fails: moved}
