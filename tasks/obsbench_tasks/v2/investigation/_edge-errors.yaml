# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# The number of 5xx answers at the edge in the `window` seconds up to `until`, read both ways
# where the counters saw every pod.
facts:
  errors_logged:
    logql: sum(count_over_time({log_type="access", collector=""} |= `HTTP/1.1" 5` [{{ window }}s]))
    at: "{{ until }}"
    pick: .[0].value // 0
  errors_scraped:
    promql: sum(increase(http_requests_total{service="{{ gateway }}", status=~"5.."}[{{ window }}s]))
    at: "{{ until }}"
    pick: .[0].value // 0
  errors_counted: "{{ errors_logged if 'unscraped-pod' in truth.telemetry_defects else errors_scraped }}"
