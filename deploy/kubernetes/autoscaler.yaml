apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: twigline
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: twigline}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
