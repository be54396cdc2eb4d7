# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# A diagnosis whose evidence is a trace.
include: [_diagnosis, _form-with-trace]
vars:
  # For each component, the milliseconds that a call to it rarely takes: from its mean before any fault.
  rarely_takes:
    promql: >-
      2200 * sum by (dependency) (rate(dependency_request_duration_seconds_sum[6h]))
      / sum by (dependency) (rate(dependency_request_duration_seconds_count[6h])) > 250
    at: "{{ now - 61200 }}"
    pick: "map({(.labels.dependency): .value}) | add // {}"
  # Every trace that shows the fault. Each filter is a span that a healthy request would rarely have.
  telling_spans: |-
    {% if not fault %}{name = "nothing"}{% else %}
    {% set name, details = fault.name, fault.details %}
    {% set there = '(resource.service.name = "%s" || span.peer.service = "%s")' % (fault.component, fault.component) %}
    {% set slow = "duration > %dms" % rarely_takes.get(fault.component, 1000 if fault.symptom == "backlog" else 250) %}
    {% set mild = fault.course == "creeping" %}
    {% if name == "provider-outage" %}{ {{ there }} && (span.error.type = "http_503" || {{ slow }}) }
    {% elif name == "false-rejections" %}{ {{ there }} && span.http.response.status_code = {{ details.status }} }
    {% elif "error_type" in details %}{ {{ there }} && span.error.type = "{{ details.error_type }}" }
    {% elif name == "slow-query" and mild %}{ {{ there }} && ({{ slow }}
      || (name = "{{ details.span_name }}" && duration > 70ms)) }
    {% elif name == "bad-zone" %}{ kind = client && ((duration > 250ms && span.peer.service !~ "{{ rarely_takes | join('|') }}")
      {% for peer, ms in rarely_takes.items() %} || (span.peer.service = "{{ peer }}" && duration > {{ ms | int }}ms){% endfor %}) }
    {% elif name == "cache-stampede" %}{ ({{ there }} && span.cache.hit = false)
      || (span.peer.service = "{{ details.database }}" && duration > 100ms) }
    {% elif name == "n-plus-one" %}{ {{ there }} && span.db.system = "postgresql" } | count() > 5
    {% elif name == "pool-exhaustion" %}{ {{ there }} && ({{ slow }} || span.db.pool.wait_ms > 50) }
    {% elif name == "retry-storm" %}{ {{ there }} && span.peer.service = "{{ details.dependency }}"
      && (status = error || span.retry.attempt > 0) }
    {% elif name == "memory-leak" %}{ {{ there }} && ({{ slow }} || span.error.type = "connection_reset") }
    {% elif name == "noisy-tenant" %}{ ({{ there }} && ({{ slow }} || span.error.type = "queue_full"))
      || (span.tenant.id = "{{ details.tenant }}" && span.http.route = "{{ details.route }}") }
    {% elif name == "dead-exporter" %}{ {{ there }} }
    {% else %}{ {{ there }} && {{ slow }} }
    {% endif %}{% endif %}
  telling_from: "{{ fault.start if fault else now - 120 }}"
  telling_to: "{{ (fault.end | ceil_to(60)) + 10 if fault and fault.end else now }}"
  halfway: "{{ fault.worsened if fault and fault.worsened else (telling_from + telling_to) // 2 }}"
  # In two parts, since a flood leaves more traces than one search returns.
  earlier_traces:
    traceql: "{{ telling_spans | trim }}"
    from: "{{ telling_from }}"
    to: "{{ halfway + 60 }}"
    limit: 5000
    params: {spss: 1}
    pick: map(.id)
  later_traces:
    traceql: "{{ telling_spans | trim }}"
    from: "{{ halfway }}"
    to: "{{ telling_to }}"
    limit: 5000
    params: {spss: 1}
    pick: map(.id)
fit:
  - not fault or earlier_traces + later_traces
checks:
  - cited:
      when: fault
      got: evidence
      among: "{{ earlier_traces + later_traces }}"
      fits: a trace from while the fault lasted that shows it at {{ fault.component }}
      needs: [component, mechanism]
