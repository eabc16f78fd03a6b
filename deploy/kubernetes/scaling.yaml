# On the time that a text waits for its first batch. ../prometheus-adapter.yaml makes the metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: xiyi
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: xiyi}
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - type: Pods
      pods:
        metric: {name: xiyi_queue_seconds}
        target: {type: AverageValue, averageValue: 50m}
  # Queue time is near zero until pods are almost full, and then soars. So go in small steps.
  behavior:
    scaleUp:
      policies:
        - {type: Percent, value: 50, periodSeconds: 60}
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: xiyi
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: xiyi}
