groups:
  - name: circuit-breakers
    rules:
      # Overload: under a limit, some calls are refused while others succeed. In an outage a breaker or key is
      # mostly open, or nothing succeeds. Keys have no gauge of their limits, so a half-open one stands in.
      - record: circuit_breaker:overloaded
        expr: |
          sum without (outcome) (rate(circuit_breaker_calls_total{outcome="rejected"}[2m])) > 0
            and on (job, instance, name) rate(circuit_breaker_calls_total{outcome="success"}[2m]) > 0
            and on (job, instance, name)
              (max_over_time(circuit_breaker_limit[2m]) > 0 or circuit_breaker_keys{state="half_open"} > 0)
            unless on (job, instance, name) avg_over_time(circuit_breaker_state{state="open"}[2m]) >= 0.5
            unless on (job, instance, name) avg_over_time(circuit_breaker_keys{state="open"}[2m]) >= 0.5

      - alert: CircuitBreakerOverloaded
        expr: circuit_breaker:overloaded
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.name }} is overloaded, and refusing the excess on {{ $labels.instance }}"}

      # "Not closed", because a breaker in an outage moves between open and half-open, or closed with every slot
      # taken by a hung call. Asking for refusals leaves out one that is half-open only because nobody has called since.
      # Work that can wait is never refused, and one item's repeats open nothing, so it shows as waiting with no success.
      - alert: CircuitBreakerOpen
        expr: |
          ((circuit_breaker_state{state="closed"} == 0
              or circuit_breaker_state{state="closed"} and on (job, instance, name) circuit_breaker_running >= circuit_breaker_limit)
              and on (job, instance, name) rate(circuit_breaker_calls_total{outcome="rejected"}[5m]) > 0
            or circuit_breaker_state{state="closed"} and on (job, instance, name) circuit_breaker_waiting > 0
              unless on (job, instance, name) rate(circuit_breaker_calls_total{outcome="success"}[2m]) > 0)
            unless on (job, instance, name) (circuit_breaker_observing == 1 or circuit_breaker_forced == 1)
            unless on (job, instance, name) circuit_breaker:overloaded
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.name }} is refusing calls on {{ $labels.instance }}"}

      - alert: CircuitBreakerFailing
        expr: |
          sum without (outcome) (increase(circuit_breaker_calls_total{outcome="failure"}[5m])) >= 5
            >= sum without (outcome) (increase(circuit_breaker_calls_total{outcome=~"success|failure"}[5m])) / 5
            and on (job, instance, name) circuit_breaker_state{state="closed"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A fifth or more of the calls to {{ $labels.name }} fail on {{ $labels.instance }}"}

      - alert: CircuitBreakerReplicaOut
        expr: circuit_breaker_replicas_left_out > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} leaves out a replica of {{ $labels.name }}"}

      # Closings, because failed probes reopen a breaker many times within one outage.
      - alert: CircuitBreakerFlapping
        expr: |
          increase(circuit_breaker_transitions_total{to="closed"}[15m]) > 5
            unless on (job, instance, name) circuit_breaker_observing == 1
            unless on (job, instance, name) circuit_breaker_keys > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.name }} keeps opening and closing on {{ $labels.instance }}"}

      - alert: CircuitBreakerKeysOpen
        expr: |
          circuit_breaker_keys{state="open"} > 0
            unless on (job, instance, name) (circuit_breaker_observing == 1 or circuit_breaker_forced == 1)
            unless on (job, instance, name) circuit_breaker_replicas_left_out > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.name }} has open keys on {{ $labels.instance }}"}

      - alert: CircuitBreakerLeftForced
        expr: circuit_breaker_forced == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.name }} has been held by hand for an hour on {{ $labels.instance }}"}
