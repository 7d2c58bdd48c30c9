groups:
  - name: twigline
    rules:
      - alert: TwiglineDown
        expr: up{job="twigline"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
      - alert: TwiglineWorkerDead
        expr: sum(rate(twigline_requests_total{route="/health", status="503"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A batch worker has stopped. Restart that server.
      - alert: TwiglineFailing
        expr: sum(rate(twigline_errors_total{code=~"internal_error|deadline"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Requests are failing or passing their deadline. The log has their ids.
      - alert: TwiglineOverloaded
        expr: >-
          sum(rate(twigline_errors_total{code="queue_full"}[5m]))
          / sum(rate(twigline_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of requests get 429. Add replicas.
      - alert: TwiglineSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le, model) (rate(twigline_queue_seconds_bucket{lane="short"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Short requests to {{ $labels.model }} wait over 250 ms at p99. Add replicas.
