# Prometheus alert rules for coordinators that are scraped as the job "tenure". Tune the thresholds to your work.
groups:
  - name: tenure
    rules:
      - alert: TenureDown
        expr: absent(up{job="tenure"} == 1)
        for: 1m
        labels: { severity: page }
        annotations: { summary: No coordinator answers. }
      - alert: TenureCannotReachRedis
        expr: tenure_redis_up == 0
        for: 30s
        labels: { severity: page }
        annotations: { summary: "{{ $labels.instance }} has no Redis primary." }
      - alert: TenureRefusesLocks
        expr: sum by (reason) (increase(tenure_refusals_total{reason=~"STORE_FULL|LIMIT_EXCEEDED"}[5m])) > 0
        labels: { severity: page }
        annotations: { summary: "Requests are refused with {{ $labels.reason }}." }
      - alert: TenureKeepsRecovering
        expr: avg_over_time((tenure_namespaces_recovering > bool 0)[30m:10s]) > 0.1
        labels: { severity: ticket }
        annotations: { summary: Grants were paused for over a tenth of the last half hour. }
      - alert: TenureLosesLocks
        expr: sum by (reason) (increase(tenure_losses_total{reason!="revoked"}[15m])) > 10
        labels: { severity: ticket }
        annotations: { summary: "Holders keep losing locks: {{ $labels.reason }}." }
      - alert: TenureRedisIsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(tenure_redis_seconds_bucket[5m]))) > 0.25
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: Redis is slow enough to delay keepalives. }
      - alert: TenureWaitsAreLong
        expr: histogram_quantile(0.99, sum by (le) (rate(tenure_wait_seconds_bucket[10m]))) > 15
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: One wait in a hundred takes over 15 s. }
      - alert: TenureJobFailed
        expr: sum(increase(tenure_job_runs_total{state="failed"}[1h])) > 0
        labels: { severity: ticket }
        annotations: { summary: A run has failed. See tenure jobs. }
