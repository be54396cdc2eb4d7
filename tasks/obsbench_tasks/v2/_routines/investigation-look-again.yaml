# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Tests `$found` against the data. With `$look_back`, follows the symptom back to where it was faint. With
# `$rule_out`, takes changes from the logs as well, and drops those that were undone to no effect.
- keep:
    earliest: $found.first
    faint: |
      def mean($family; $sum; $count; $on; $window):
        "rate(\($family)_\($sum){\($on)}\($window)) / rate(\($family)_\($count){\($on)}\($window))";
      def statements($window): mean("pg_stat_statements"; "seconds_total"; "calls_total"; "job='\($found.component)'"; $window);
      def calls($window): mean("dependency_request_duration_seconds"; "sum"; "count"; "dependency='\($found.component)'"; $window);
      {
        "network-degradation": "min(rate(node_netstat_Tcp_RetransSegs{zone='\($found.component)'}[2m])) > 2",
        "cache-misses": "rate(redis_evicted_keys_total{job='\($found.component)'}[2m]) > 1.5",
        "slow-query": "(\(statements("[3m]")) > 0.07) and topk(1, \(statements("[10m] @ \($found.last)")))",
        overload: "avg(\(calls("[3m]"))) > 0.09 + avg(\(calls("[30m] @ \($now - 72000)")))"
      }[$found.mechanism]
- when: $look_back and $faint
  promql: $(faint)
  from: $($now - 72000)
  to: $(now)
  step: 60
  keep:
    earliest: &unbroken_run |
      reduce (.[0].points // [] | reverse[][0]) as $time ($found.first; if $time < . and $time >= . - 240 then $time else . end)
- when: $look_back and $found.kind and ($faint | not)
  logql: >-
    sum(count_over_time({service_name="$($found.logged_by)", collector=""}
    |~ `[tT]ype"?[=:]"?$($found.kind)` != "unexpected status" [15m])) >= 3
  from: $($now - 19800)
  to: $(now)
  step: 60
  keep: {earliest: *unbroken_run}
- when: $rule_out and $found.component
  logql: >-
    {namespace="shop", log_type="", collector=""}
    |~ "configuration reloaded|flag .* is now on|job started|Started container"
  from: $($now - 72000)
  to: $(earliest)
  limit: 100
  keep:
    logged: |
      map({time, line, on: .labels.service_name} + (.line
        | (capture("revision (?<value>\\w+)") | .trigger = "config-change")
        // (capture("flag (?<value>\\S+) is now") | .trigger = "feature-flag")
        // (capture("/(?<on>[\\w-]+):(?<value>[\\d.]+)") | .trigger = "deploy")
        // (capture("database=(?<on>\\S+)") | .trigger = "scheduled-job")))
      | map(select(.on == $found.component and (.trigger != "scheduled-job" or $found.mechanism == "lock-contention")))
    # One slow pod can lift a service's mean, but no other signature comes from a canary alone.
    cleared: |
      $changes | map(select(.subject == $found.component and .time < $found.last - 600))
      | (group_by(.trigger) | map(select(length > 1 and .[0].trigger != "feature-flag")[].value))
        + map(select(.canary and $found.mechanism != "slow-code").value)
    suspect: |
      $logged | map(select((.value | IN($cleared[]) | not) and (.time > $earliest - 900 or (.line | contains("pending"))
        or .trigger == "feature-flag"))) | group_by(.value) | map(.[0]) | max_by(.time)
- keep:
    found: |
      if $found.component == null then $found else
        if $rule_out then
          $found + {trigger: ($suspect.trigger // if $found.mechanism == "overload" then "traffic-change" else "none" end)}
          | .began = (($suspect | select(.line // "" | contains("pending") | not).time) // $earliest | floor)
        else $found | .began = ([.began, $earliest] | min) end
        | .onset = (.began | todate)
      end
