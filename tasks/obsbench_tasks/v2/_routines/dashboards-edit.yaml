# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Edits the dashboard titled `$edit.dashboard`, or creates it, and saves it. `$but` is merged over
# `$edit`, and each `<name>` in them is filled in from `$fill`.
#
#   folder, title   where to save it, and a new title
#   variables       name → JSON, merged over the variable of that name or a Prometheus query variable
#   panels          any key → {title, type, source, expr, legend, exprs (legend → query), unit,
#                   steps ([value, colour] pairs), and JSON to merge: target, defaults, more}.
#                   It changes the panel of that title, or goes at the bottom.
#   collapse        puts the new panels inside the first of them, which is a row
- keep:
    plan: |
      $edit * $but | walk(if type == "string" then reduce ($fill | to_entries[]) as $hole (.;
        if . == "<\($hole.key)>" then $hole.value
        elif type == "string" and . != "" then split("<\($hole.key)>") | join($hole.value | tostring)
        else . end) else . end)
- get: /api/search
  keep:
    found: .[] | select(.type == "dash-db" and .title == $plan.dashboard)
    home: (.[] | select(.type == "dash-folder" and .title == $plan.folder) | .uid) // $found.folderUid
- get: /api/dashboards/uid/$($found.uid)
  when: $found
  keep: {board: .dashboard}
- keep:
    edited: |
      def given(value; change): if value then change else . end;
      def styled($spec):
        given($spec.type; .type = $spec.type)
        | given($spec.source; .datasource = {type: $spec.source, uid: $spec.source})
        | given($spec.expr; .targets = [{refId: "A", expr: $spec.expr}])
        | given($spec.exprs; .targets = ($spec.exprs | to_entries | to_entries
            | map({refId: ([65 + .key] | implode), legendFormat: .value.key, expr: .value.value})))
        | given($spec.legend; .targets[].legendFormat = $spec.legend)
        | given($spec.target; .targets = (.targets // [{refId: "A"}] | map(. * $spec.target)))
        | given($spec.unit; .fieldConfig.defaults.unit = $spec.unit)
        | given($spec.steps; .fieldConfig.defaults.thresholds =
            {mode: "absolute", steps: ($spec.steps | map({value: .[0], color: .[1]}))})
        | given($spec.defaults; . * {fieldConfig: {defaults: $spec.defaults}})
        | . * ($spec.more // {});
      ($board // {title: $plan.dashboard, schemaVersion: 41, panels: [], templating: {list: []}})
      | (.panels | length) as $old
      | given($plan.title; .title = $plan.title)
      | reduce ($plan.variables // {} | to_entries[] | select(.value)) as $one (.;
          if any(.templating.list[]?; .name == $one.key)
          then (.templating.list[] | select(.name == $one.key)) *= $one.value
          else .templating.list += [{name: $one.key, type: "query", refresh: 2,
            datasource: {type: "prometheus", uid: "prometheus"}} * $one.value] end)
      | reduce ($plan.panels // {} | .[] | values) as $spec (.;
          if any(.panels[] | ., .panels[]?; .title == $spec.title)
          then (.panels[] | ., .panels[]? | select(.title == $spec.title)) |= styled($spec)
          else .panels += [{
            id: (([.panels[] | .id, .panels[]?.id] | max // 0) + 1), title: $spec.title, type: "timeseries",
            gridPos: {x: 0, y: ([.panels[].gridPos | .y + .h] | max // 0), w: 24, h: 8}
          } | styled($spec)] end)
      | given($plan.collapse; .panels |= .[:$old] + [.[$old] + {collapsed: true, panels: .[$old + 1:]}])
- post: /api/dashboards/db
  body: {dashboard: $(edited), folderUid: $(home), overwrite: true}
