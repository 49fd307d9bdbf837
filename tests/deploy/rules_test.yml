rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  # All is well for ten minutes, and then everything goes wrong.
  - interval: 1m
    input_series:
      - { series: 'up{job="streamd", instance="a"}', values: 1x10 0x40 }
      - { series: 'streamd_workers{job="streamd"}', values: 2x10 0x40 }
      - { series: 'streamd_workers_behind{job="streamd"}', values: 0x10 1x40 }
      - { series: 'streamd_sample_age_seconds_count{job="streamd"}', values: 0+9x10 90x40 }
      - { series: 'streamd_streams{job="streamd", state="live"}', values: 5x50 }
      - { series: 'streamd_streams{job="streamd", state="paused"}', values: 1x50 }
      - { series: 'streamd_streams{job="streamd", state="down", instance="a"}', values: 0x10 3x40 }
      - { series: 'streamd_streams{job="streamd", state="down", instance="b"}', values: 0x10 3x40 }
      - { series: 'streamd_streams_frozen{job="streamd"}', values: 0x10 1x40 }
      - { series: 'streamd_rules_faulty{job="streamd"}', values: 0x10 1x40 }
      - { series: 'streamd_receiver_failing{job="streamd", receiver="phone"}', values: 0x10 1x40 }
      - { series: 'streamd_deliveries_failed{job="streamd"}', values: 0x10 4x40 }
      - { series: 'streamd_disk_size_bytes{job="streamd"}', values: 50000000000x50 }
      - { series: 'streamd_disk_free_bytes{job="streamd"}', values: 9000000000x10 1000000x40 }
    promql_expr_test:
      - { expr: count(ALERTS), eval_time: 10m, exp_samples: [] }
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: [{ labels: "{}", value: 10 }]
    alert_rule_test:
      - alertname: StreamdStreamsNotLive
        eval_time: 50m
        exp_alerts:
          - exp_labels: { job: streamd, severity: warning }
            exp_annotations:
              summary: 3 streams are not live
              description: "`streamd ls` says which, and why."
