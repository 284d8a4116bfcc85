# Alert rules for the example shop in runbooks/.
groups:
  - name: shop
    rules:
      - alert: CheckoutErrorRateHigh
        expr: sum(rate(http_requests_total{job="checkout",code=~"5.."}[5m])) / sum(rate(http_requests_total{job="checkout"}[5m])) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          description: More than 2% of checkout requests are failing.
          runbook_url: runbooks/checkout.md
      - alert: CatalogIndexLagHigh
        expr: catalog_index_lag_seconds > 900
        for: 10m
        labels: {severity: ticket}
      - alert: PostgresConnectionsExhausted
        expr: sum by (instance) (pg_stat_activity_count) / max by (instance) (pg_settings_max_connections) > 0.95
        for: 2m
        labels: {severity: page}
      - alert: PostgresDiskFillingUp
        expr: predict_linear(kubelet_volume_stats_available_bytes{namespace="data"}[1h], 4 * 3600) < 0
        for: 15m
        labels: {severity: page}
