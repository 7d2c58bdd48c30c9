apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: twigline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: twigline}
