# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Where the survey gave no `$sign`, looks for a service that now turns down far more requests than it did.
- when: $read_rejections and $sign == null
  logql: >-
    sum by (service_name) (count_over_time({namespace="shop", log_type!="access", collector=""}
    |= "request rejected" != "dependency" [10m]))
  from: $($now - 25200)
  to: $(now)
  step: 120
  keep:
    sign: |
      def mean($from): [.points[] | select(.[0] > $from and .[0] <= $from + 3600)[1]] | (add // 0) / 30;
      map(mean($now - 25200) as $usual | mean($now - 3600) as $lately | select($lately > 2.5 * $usual + 4) | {
        mechanism: "code-error", component: .labels.service_name, last: $now,
        first: (.points | map(select(.[1] > 0.3 * $usual + 0.7 * $lately))[0][0]),
        spans: "{span.peer.service = \"\(.labels.service_name)\" && span.error.type =~ \"http_40[04]\"}"
      })[0]
