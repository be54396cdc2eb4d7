# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Looks over the last five and a half hours for each mechanism's signature, and keeps them as
# `$signs`: {mechanism, component, symptom, first, last, spans}, the most specific first.
# `spans` is TraceQL for a request that shows it. Either store may be down.
- promql: >-
    label_replace(min by (zone) (rate(node_netstat_Tcp_RetransSegs[5m])) > 10,
      "sign", "network-degradation", "", "")
    or label_replace(sum by (container) (increase(kube_pod_container_status_restarts_total[12m])) > 0.5,
      "sign", "memory-leak", "", "")
    or label_replace(sum by (job) (rate(redis_keyspace_misses_total[5m]) / rate(redis_commands_processed_total[5m])) > 0.55,
      "sign", "cache-misses", "", "")
    or label_replace(max by (job) (pg_locks_waiting) > 2, "sign", "lock-contention", "", "")
    or label_replace(max by (container) (rate(container_cpu_cfs_throttled_periods_total[5m])
      / rate(container_cpu_cfs_periods_total[5m])) > 0.4, "sign", "cpu-throttling", "", "")
    or label_replace(min by (job) (db_pool_connections_in_use / db_pool_connections_max) > 0.99,
      "sign", "pool-exhaustion", "", "")
    or label_replace(max by (job) (rate(pg_stat_statements_seconds_total[5m])
      / rate(pg_stat_statements_calls_total[5m])) > 0.35, "sign", "slow-query", "", "")
    or label_replace(max by (job) (sum by (job, dependency) (rate(dependency_request_duration_seconds_count[5m]))) > 2.5
      and on (job) db_pool_connections_max, "sign", "n-plus-one", "", "")
    or label_replace(sum by (consumergroup) (kafka_consumergroup_lag) > 8, "sign", "slow-consumer", "", "")
    or label_replace(max by (job) (up{service!=""}) == 0, "sign", "telemetry-loss", "", "")
    or label_replace((sum by (job) (rate(http_request_duration_seconds_sum[5m]) or rate(grpc_server_handling_seconds_sum[5m])
      or rate(http_server_requests_seconds_sum[5m]) or rate(api_request_latency_milliseconds_sum[5m]) / 1000)
      - sum by (job) (rate(dependency_request_duration_seconds_sum[5m])))
      / sum by (job) (rate(http_request_duration_seconds_count[5m]) or rate(grpc_server_handling_seconds_count[5m])
      or rate(http_server_requests_seconds_count[5m]) or rate(api_request_latency_milliseconds_count[5m])) > 0.1,
      "sign", "slow-code", "", "")
  from: $($now - 19800)
  to: $(now)
  step: 120
  retry: 2
  allow_error: true
  keep:
    in_metrics: |
      . // [] | map(select(.points | length >= 6) | {
        mechanism: .labels.sign, component: (.labels | del(.sign) | [.[]][0]), weight: (.points | length),
        first: ([.points | . as $all | range(length - 2) | select($all[. + 2][0] - $all[.][0] == 240) | $all[.][0]][0]),
        last: .points[-1][0]
      } | select(.first) | .symptom = ({"slow-consumer": "backlog", "telemetry-loss": "none", "memory-leak": "errors"}[.mechanism] // "latency")
      | .spans = ({
        "network-degradation": "{kind = client && duration > 900ms}",
        "memory-leak": "{span.peer.service = \"\(.component)\" && span.error.type = \"connection_reset\"}",
        "cache-misses": "{span.peer.service = \"\(.component)\" && span.cache.hit = false}",
        "n-plus-one": "{resource.service.name = \"\(.component)\" && span.db.system = \"postgresql\"} | count() > 20",
        "slow-consumer": "{resource.service.name = \"\(.component)\" && duration > 5s}",
        "telemetry-loss": "{resource.service.name = \"\(.component)\"}"
      }[.mechanism] // "{span.peer.service = \"\(.component)\" && duration > 700ms}"))
# Failures at their source: a caller's echo of a status says nothing about the cause.
- logql: >-
    sum by (service_name, pod, dependency, kind) (count_over_time(
    {namespace="shop", log_type!="access", collector=""} |= " failed" != "unexpected status" != "rpc error"
    | regexp `error_?[tT]ype"?[=:]"?(?P<kind>[\w.]+)` | kind != ""
    | regexp `dependency"?[=:]"?(?P<dependency>[\w-]+)` [2m]))
  from: $($now - 19800)
  to: $(now)
  step: 120
  retry: 2
  allow_error: true
  keep:
    in_logs: |
      . // [] | group_by(.labels | del(.pod)) | map(
        .[0].labels as $on | (map(select([.points[][1]] | add > 5)) | length) as $pods
        | ([.[].points[]] | group_by(.[0]) | map([.[0][0], (map(.[1]) | add)]) | map(select(.[1] >= 2))
          | . as $all | [range(length) | select(($all[. + 2][0] // infinite) - $all[.][0] <= 480
            or (. >= 2 and $all[.][0] - $all[. - 2][0] <= 480)) | $all[.]]) as $busy
        | ($busy | map(.[1]) | add // 0) as $count | select($count >= 30)
        | ({
          tls_error: ["expired-certificate", $on.dependency], dial_error: ["dns-failure", $on.service_name],
          http_401: ["bad-credentials", $on.service_name], "28P01": ["bad-credentials", $on.service_name],
          http_429: ["rate-limiting", $on.dependency], http_503: ["provider-outage", $on.dependency],
          "53100": ["disk-full", $on.dependency], KAFKA_STORAGE_ERROR: ["disk-full", $on.dependency],
          queue_full: ["overload", $on.service_name], timeout: ["retry-storm", $on.service_name]
        }[$on.kind] // if $on.dependency then empty
          elif any($in_metrics[]; .symptom == "backlog" and .component == $on.service_name) then ["poison-message", $on.service_name]
          elif $pods == 1 then ["bad-instance", $on.service_name] else ["code-error", $on.service_name] end) as [$mechanism, $component]
        | select($mechanism != "retry-storm" or $count / ($busy | length) > 40)
        | {
          $mechanism, $component, weight: $count, kind: $on.kind, logged_by: $on.service_name,
          first: ($busy | map(select(.[1] >= 3))[0][0]), last: $busy[-1][0],
          symptom: ({overload: "latency", "poison-message": "backlog"}[$mechanism] // "errors"),
          spans: "{resource.service.name = \"\($on.service_name)\" && span.error.type = \"\($on.kind)\"}"
        })
    signs: |
      ["network-degradation", "overload", "memory-leak", "cache-misses", "lock-contention", "cpu-throttling",
       "pool-exhaustion", "expired-certificate", "dns-failure", "bad-credentials", "rate-limiting", "provider-outage",
       "disk-full", "retry-storm", "poison-message", "bad-instance", "code-error", "slow-consumer", "slow-query",
       "n-plus-one", "slow-code", "telemetry-loss"] as $order
      | $in_metrics + $in_logs | sort_by(.mechanism as $one | [($order | index($one)), -.weight])
- use: investigation-changes
