# Change the image and the example.com addresses, and create the secret first: see docs/deploying.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: runbook-gateway
data:
  runbook-gateway.yaml: |
    sources:
      - {name: ops, git: "https://git.example.com/ops/runbooks.git", ref: main, path: runbooks}
    http: {public_url: "https://runbooks.example.com/mcp"}
    auth:
      oidc: {issuer: "https://id.example.com", audience: runbooks}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: runbook-gateway
spec:
  replicas: 2
  selector:
    matchLabels: {app: runbook-gateway}
  template:
    metadata:
      labels: {app: runbook-gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: runbook-gateway}
      containers:
        - name: gateway
          image: example.com/runbook-gateway:0.3.0
          args: [serve, --http, --host, 0.0.0.0, --port, "8000", --config, /config/runbook-gateway.yaml]
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: RUNBOOK_GATEWAY_REQUEST_STATE_SECRET
              valueFrom:
                secretKeyRef: {name: runbook-gateway, key: request-state-secret}
            - name: GIT_TOKEN
              valueFrom:
                secretKeyRef: {name: runbook-gateway, key: git-token}
            # Hands the token to Git for this host only, and keeps it out of URLs.
            - {name: GIT_CONFIG_COUNT, value: "1"}
            - {name: GIT_CONFIG_KEY_0, value: "credential.https://git.example.com.helper"}
            - {name: GIT_CONFIG_VALUE_0, value: '!f() { echo username=oauth2; echo "password=$GIT_TOKEN"; }; f'}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          # Not /healthz: a restart cannot mend a source, and would throw its cache away.
          livenessProbe:
            httpGet: {path: /metrics, port: http}
            initialDelaySeconds: 20
            timeoutSeconds: 5
          lifecycle:
            # Keep answering until the Service has stopped sending requests here.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: cache, mountPath: /cache}
      volumes:
        - name: config
          configMap: {name: runbook-gateway}
        - name: cache
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: runbook-gateway
spec:
  selector: {app: runbook-gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: runbook-gateway
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: runbook-gateway}
