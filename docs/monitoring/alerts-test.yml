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

  - name: overload is told from an outage
    interval: 30s
    input_series:
      # A learned limit, which passes through open once.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="busy", state="closed"}', values: 0x20}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="busy", state="open"}', values: 0x14 1 0x4}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="busy"}', values: 12x14 NaN 9x4}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="busy", outcome="rejected"}', values: 0+99x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="busy", outcome="success"}', values: 0+50x20}
      # Closed, at max-concurrent-calls.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="full", state="closed"}', values: 1x20}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="full"}', values: 5x20}
      - {series: 'circuit_breaker_running{job="j", instance="i", name="full"}', values: 5x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="full", outcome="rejected"}', values: 0+9x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="full", outcome="success"}', values: 0+50x20}
      # A key has learned a limit.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="hosts", state="closed"}', values: 1x20}
      - {series: 'circuit_breaker_keys{job="j", instance="i", name="hosts", state="half_open"}', values: 1x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="hosts", outcome="rejected"}', values: 0+9x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="hosts", outcome="success"}', values: 0+50x20}
      # Adaptive, with probes of which a few succeed.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="down", state="closed"}', values: 0x20}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="down", state="open"}', values: 0x20}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="down"}', values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="down", outcome="rejected"}', values: 0+99x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="down", outcome="success"}', values: 0+1x20}
      # Mostly failing, with max-concurrent-calls.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="capped", state="closed"}', values: 0x20}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="capped", state="open"}', values: 1x20}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="capped"}', values: 5x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="capped", outcome="rejected"}', values: 0+99x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="capped", outcome="success"}', values: 0+1x20}
      # Closed, with every slot taken by a hung call.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="hung", state="closed"}', values: 1x20}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="hung"}', values: 5x20}
      - {series: 'circuit_breaker_running{job="j", instance="i", name="hung"}', values: 5x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="hung", outcome="rejected"}', values: 0+9x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="hung", outcome="success"}', values: 7x20}
      # The refusals are those of one open key.
      - {series: 'circuit_breaker_state{job="j", instance="i", name="tenants", state="closed"}', values: 1x20}
      - {series: 'circuit_breaker_limit{job="j", instance="i", name="tenants"}', values: 5x20}
      - {series: 'circuit_breaker_running{job="j", instance="i", name="tenants"}', values: 0x20}
      - {series: 'circuit_breaker_keys{job="j", instance="i", name="tenants", state="open"}', values: 1x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="tenants", outcome="rejected"}', values: 0+9x20}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="tenants", outcome="success"}', values: 0+50x20}
    alert_rule_test:
      - eval_time: 9m
        alertname: CircuitBreakerOverloaded
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: busy, severity: warning}
            exp_annotations: {summary: "busy is overloaded, and refusing the excess on i"}
          - exp_labels: {job: j, instance: i, name: full, severity: warning}
            exp_annotations: {summary: "full is overloaded, and refusing the excess on i"}
          - exp_labels: {job: j, instance: i, name: hosts, severity: warning}
            exp_annotations: {summary: "hosts is overloaded, and refusing the excess on i"}
      - eval_time: 9m
        alertname: CircuitBreakerOpen
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: down, severity: critical, state: closed}
            exp_annotations: {summary: down is refusing calls on i}
          - exp_labels: {job: j, instance: i, name: capped, severity: critical, state: closed}
            exp_annotations: {summary: capped is refusing calls on i}
          - exp_labels: {job: j, instance: i, name: hung, severity: critical, state: closed}
            exp_annotations: {summary: hung is refusing calls on i}
  - interval: 30s
    input_series:
      - {series: 'circuit_breaker_state{job="j", instance="i", name="stalled", state="closed"}', values: 1x30}
      - {series: 'circuit_breaker_waiting{job="j", instance="i", name="stalled"}', values: 1x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="stalled", outcome="success"}', values: 9x30}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="busy", state="closed"}', values: 1x30}
      - {series: 'circuit_breaker_waiting{job="j", instance="i", name="busy"}', values: 8x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="busy", outcome="success"}', values: 0+9x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: CircuitBreakerOpen
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: stalled, severity: critical, state: closed}
            exp_annotations: {summary: stalled is refusing calls on i}
  - interval: 30s
    input_series:
      - {series: 'circuit_breaker_state{job="j", instance="i", name="third", state="closed"}', values: 1x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="third", outcome="failure"}', values: 0+10x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="third", outcome="success"}', values: 0+20x30}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="tenth", state="closed"}', values: 1x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="tenth", outcome="failure"}', values: 0+10x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="tenth", outcome="success"}', values: 0+90x30}
      - {series: 'circuit_breaker_state{job="j", instance="i", name="rare", state="closed"}', values: 1x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="rare", outcome="failure"}', values: 0+0.2x30}
      - {series: 'circuit_breaker_calls_total{job="j", instance="i", name="rare", outcome="success"}', values: 0x30}
      - {series: 'circuit_breaker_replicas_left_out{job="j", instance="i", name="tenth"}', values: 1x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: CircuitBreakerFailing
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: third, severity: warning}
            exp_annotations: {summary: A fifth or more of the calls to third fail on i}
      - eval_time: 10m
        alertname: CircuitBreakerReplicaOut
        exp_alerts:
          - exp_labels: {job: j, instance: i, name: tenth, severity: warning}
            exp_annotations: {summary: i leaves out a replica of tenth}
