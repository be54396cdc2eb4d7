# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Changes the alert rule titled `$edit.title`, or creates it. `$but` is merged over `$edit`, and each
# `<name>` in them is filled in from `$fill`.
#
#   folder, receiver      a folder's title and a contact point's name
#   expr, source          the query, which is an instant one unless there is a `reducer` or `range`
#   above, below or math  the condition; `math` reads the query as `$A`
#   every                 the interval of its group, in seconds
#   more                  JSON to merge over the rule
- keep:
    plan: |
      $edit * $but | walk(if type == "string" then reduce ($fill | to_entries[]) as $hole (.;
        if . == "<\($hole.key)>" then $hole.value
        elif type == "string" and . != "" then split("<\($hole.key)>") | join($hole.value | tostring)
        else . end) else . end)
- get: /api/folders
  keep: {home: ".[] | select(.title == $plan.folder) | .uid"}
- get: /api/v1/provisioning/alert-rules
  keep:
    old: .[] | select(.title == $plan.title)
    rule: |
      def given(value; change): if value then change else . end;
      def node($id; $model): {refId: $id, datasourceUid: "__expr__", relativeTimeRange: {from: 0, to: 0}, model: $model};
      (($plan.reducer or $plan.range) | not) as $instant
      | ($old // {title: $plan.title, folderUID: $home, ruleGroup: $plan.title, noDataState: "OK", execErrState: "Error"})
      | given($plan.expr; .condition = "C" | .data = [
          {refId: "A", datasourceUid: ($plan.source // "prometheus"), relativeTimeRange: {from: 600, to: 0},
           model: {expr: $plan.expr, instant: $instant, intervalMs: 30000,
                   queryType: (if $instant then "instant" else "range" end)}},
          ($plan.reducer | values | node("B"; {type: "reduce", expression: "A", reducer: .})),
          node("C"; if $plan.math then {type: "math", expression: $plan.math} else
            {type: "threshold", expression: (if $plan.reducer then "B" else "A" end), conditions: [{evaluator:
              {type: (if $plan.below then "lt" else "gt" end), params: [$plan.below // $plan.above]}}]} end)])
      | given($plan.wait; .["for"] = $plan.wait)
      | given($plan.receiver; .notification_settings = {receiver: $plan.receiver})
      | . * ($plan.more // {})
- post: /api/v1/provisioning/alert-rules
  when: $old == null
  body: $(rule)
- put: /api/v1/provisioning/alert-rules/$($old.uid)
  when: $old
  body: $(rule)
# Saving one rule never changes its interval. A group saved without rules changes nothing else.
- put: /api/v1/provisioning/folder/$($rule.folderUID)/rule-groups/$($rule.ruleGroup)
  when: $plan.every
  body: {interval: $($plan.every)}
