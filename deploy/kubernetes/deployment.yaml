apiVersion: apps/v1
kind: Deployment
metadata:
  name: xiyi
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app: xiyi}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: {app: xiyi}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8002"
    spec:
      # Longer than --drain-delay and --exit-timeout-secs together.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: xiyi}
      containers:
        - name: xiyi
          image: xiyi:0.1.0
          args:
            - serve
            - --host=0.0.0.0
            - --goal=throughput
            # Readiness fails at once on SIGTERM. Work is taken until the Service has noticed.
            - --drain-delay=10
            - --exit-timeout-secs=45
          env:
            # An empty key stops the start.
            - name: XIYI_API_KEY
              valueFrom:
                secretKeyRef: {name: xiyi, key: api-key}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          # xiyi starts a thread for each CPU of the limit.
          resources:
            requests: {cpu: "8", memory: 2Gi}
            limits: {cpu: "8", memory: 2Gi}
          # The first start packs the weights.
          startupProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 4Gi}
