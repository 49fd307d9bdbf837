# Alerts about streamd itself. Every server on one Redis reports the whole fleet, hence `max`.

groups:
  - name: streamd
    rules:
      - alert: StreamdDown
        expr: up{job="streamd"} == 0 or absent(up{job="streamd"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: streamd gives no metrics
          description: It has stopped, cannot reach Redis, or refuses Prometheus's token.

      - alert: StreamdNoWorkers
        expr: max by (job) (streamd_workers) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so nothing is watched

      - alert: StreamdNothingScored
        expr: >-
          sum by (job) (rate(streamd_sample_age_seconds_count[2m])) == 0
          and max by (job) (streamd_streams{state="live"}) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Streams are live, but no sample reaches a server

      - alert: StreamdStreamsNotLive
        expr: max by (job) (sum by (job, instance) (streamd_streams{state=~"down|connecting|waiting"})) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} streams are not live"
          description: "`streamd ls` says which, and why."

      - alert: StreamdStreamsFrozen
        expr: max by (job) (streamd_streams_frozen) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} streams show a frozen picture"

      - alert: StreamdRulesFaulty
        expr: max by (job) (streamd_rules_faulty) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} rules cannot fire"
          description: "`streamd rule ls` says which, and why."

      - alert: StreamdWorkersBehind
        expr: max by (job) (streamd_workers_behind) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} workers are past their capacity"
          description: Alerts may be late. Add a worker, or give streams a substream.

      - alert: StreamdReceiverFailing
        expr: max by (job, receiver) (streamd_receiver_failing) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Alerts do not reach {{ $labels.receiver }}

      - alert: StreamdDeliveriesFailed
        expr: max by (job) (streamd_deliveries_failed) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} messages were given up"
          description: Send them again, or dismiss them.

      - alert: StreamdDiskFilling
        expr: streamd_disk_free_bytes < 2 * 2^30 and streamd_disk_free_bytes / streamd_disk_size_bytes < 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The data folder's disk has {{ $value | humanize1024 }}B left
          description: Make room, or lower evidence_gb and history_gb.
