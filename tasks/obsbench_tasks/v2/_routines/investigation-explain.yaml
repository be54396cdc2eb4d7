# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Turns `$sign` into `$found`, with its trigger and onset: a change to that component shortly before it.
- keep:
    found: |
      if $sign == null then {mechanism: "none", trigger: "none"} else
        ($changes | map(select(.time <= $sign.first and
          if $sign.mechanism == "lock-contention" then .trigger == "scheduled-job" and .time > $sign.first - 360
          else .time > $sign.first - 2700 and any(.tags[]; . == $sign.component) end))[0]) as $change
        | $sign + {
          trigger: ($change.trigger // if $sign.mechanism == "overload" then "traffic-change" else "none" end),
          change: $change.value, began: ($change.time // $sign.first | floor)
        } | .onset = (.began | todate)
      end
