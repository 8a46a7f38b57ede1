# promtool test rules alerts-test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'circuit_breaker_state{job="j", instance="i", name="down", state="closed"}'
        values: 0x70
      - series: 'circuit_breaker_calls_total{job="j", instance="i", name="down", outcome="rejected"}'
        values: 0+9x70
      - series: 'circuit_breaker_state{job="j", instance="i", name="watched", state="closed"}'
        values: 0x70
      - series: 'circuit_breaker_calls_total{job="j", instance="i", name="watched", outcome="rejected"}'
        values: 0+9x70
      - series: 'circuit_breaker_state{job="j", instance="i", name="held", state="closed"}'
        values: 0x70
      - series: 'circuit_breaker_calls_total{job="j", instance="i", name="held", outcome="rejected"}'
        values: 0+9x70
      - series: 'circuit_breaker_state{job="j", instance="i", name="idle", state="closed"}'
        values: 0x70
      - series: 'circuit_breaker_calls_total{job="j", instance="i", name="idle", outcome="rejected"}'
        values: 9x70
      - series: 'circuit_breaker_observing{job="j", instance="i", name="watched"}'
        values: 1x70
      - series: 'circuit_breaker_forced{job="j", instance="i", name="held"}'
        values: 1x70
      - series: 'circuit_breaker_transitions_total{job="j", instance="i", name="flaky", to="closed"}'
        values: 0+1x70
      - series: 'circuit_breaker_transitions_total{job="j", instance="i", name="down", to="open"}'
        values: 0+9x70
      - series: 'circuit_breaker_transitions_total{job="j", instance="i", name="tenants", to="closed"}'
        values: 0+1x70
      - series: 'circuit_breaker_keys{job="j", instance="i", name="tenants", state="open"}'
        values: 2x70
    alert_rule_test:
      - eval_time: 1m
        alertname: CircuitBreakerOpen
        exp_alerts: []
      - eval_time: 10m
        alertname: CircuitBreakerOpen
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: down, severity: critical, state: closed}
            exp_annotations: {summary: down is refusing calls on i}
      - eval_time: 20m
        alertname: CircuitBreakerFlapping
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: flaky, severity: warning, to: closed}
            exp_annotations: {summary: flaky keeps opening and closing on i}
      - eval_time: 10m
        alertname: CircuitBreakerKeysOpen
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: tenants, severity: warning, state: open}
            exp_annotations: {summary: tenants has open keys on i}
      - eval_time: 50m
        alertname: CircuitBreakerLeftForced
        exp_alerts: []
      - eval_time: 65m
        alertname: CircuitBreakerLeftForced
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: held, severity: warning}
            exp_annotations: {summary: held has been held by hand for an hour on i}
