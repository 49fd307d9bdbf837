global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: streamd
    authorization:
      credentials_file: streamd-token
    static_configs:
      - targets: ["streamd:8470"]

# To be told of these alerts, name your Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: ["alertmanager:9093"]
