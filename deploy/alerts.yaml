# Prometheus rules for the gateway itself. They expect the scrape job to be named runbook-gateway.
groups:
  - name: runbook-gateway
    rules:
      - alert: RunbookGatewayDown
        expr: absent(up{job="runbook-gateway"} == 1)
        for: 5m
        labels: {severity: page}
        annotations:
          description: No replica of the runbook gateway is answering.
          runbook_url: runbooks/runbook-gateway/source-down.md
      - alert: RunbookGatewaySourceDown
        expr: runbook_gateway_source_up == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          description: Source {{ $labels.source }} cannot be read or fetched.
          runbook_url: runbooks/runbook-gateway/source-down.md
      - alert: RunbookGatewaySyncStale
        expr: runbook_gateway_sync_age_seconds > 6 * 3600
        labels: {severity: page}
        annotations:
          description: Source {{ $labels.source }} was last fetched {{ $value | humanizeDuration }} ago.
          runbook_url: runbooks/runbook-gateway/source-down.md
      - alert: RunbookGatewayInvalidFiles
        expr: runbook_gateway_invalid_files > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          description: "{{ $value }} runbook files are invalid and are not served."
          runbook_url: runbooks/runbook-gateway/invalid-files.md
