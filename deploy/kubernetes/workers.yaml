# A worker has no probe: it exits when it fails, waits while Redis is away, and hands its streams
# over when it is stopped.

apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-worker
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # There may be no spare GPU to surge onto.
  selector:
    matchLabels: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: gpu-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: gpu-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: worker
          image: streamd-cuda
          args: [worker, --device, cuda, --cores, "2"]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: streamd, key: redis-password } }
            - name: STREAMD_REDIS
              value: redis://:$(REDIS_PASSWORD)@redis:6379
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} } # The model, and the note of which stream crashed a decoder.
        - { name: tmp, emptyDir: {} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gpu-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: gpu-worker }
