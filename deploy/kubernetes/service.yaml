apiVersion: v1
kind: Service
metadata:
  name: twigline
spec:
  selector: {app.kubernetes.io/name: twigline}
  ports:
    - {name: http, port: 80, targetPort: http}
