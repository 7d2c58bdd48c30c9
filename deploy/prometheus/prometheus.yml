global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: twigline
    static_configs:
      - targets: ["twigline:8000"]
