apiVersion: apps/v1
kind: Deployment
metadata:
  name: twigline
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: twigline}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: twigline}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      # A Service named twigline would otherwise set TWIGLINE_PORT to a URL.
      enableServiceLinks: false
      # The drain, the longest request, and a margin.
      terminationGracePeriodSeconds: 135
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: twigline}
      containers:
        - name: twigline
          image: twigline
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: TWIGLINE_DRAIN_SECONDS, value: "5"}
            - name: TWIGLINE_API_KEY
              valueFrom:
                secretKeyRef: {name: twigline, key: api-key, optional: true}
          # No CPU limit: throttling would stall the probes along with the parsing.
          resources:
            requests: {cpu: "1", memory: 600Mi}
            limits: {memory: 1536Mi}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
