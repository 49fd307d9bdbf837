# The API and the dashboard. Before adding replicas, give them one STREAMD_EVIDENCE and one
# STREAMD_HISTORY_URL to share. For evidence in S3, build the image with PACKAGES=s3fs.

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server
spec:
  serviceName: streamd
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: server }
  template:
    metadata:
      labels: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: server }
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
      containers:
        - name: server
          image: streamd-cpu
          args: [serve, --workers, "0"]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: streamd, key: redis-password } }
            - name: STREAMD_REDIS
              value: redis://:$(REDIS_PASSWORD)@redis:6379
            - name: STREAMD_TOKEN
              valueFrom: { secretKeyRef: { name: streamd, key: token } }
          ports:
            - { name: http, containerPort: 8470 }
          startupProbe: # The first start downloads the model.
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            failureThreshold: 240
            timeoutSeconds: 4
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: { cpu: "1", memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 30Gi } # The model, evidence_gb and history_gb, with room to spare.
---
apiVersion: v1
kind: Service
metadata:
  name: streamd
spec:
  selector: { app.kubernetes.io/name: streamd, app.kubernetes.io/component: server }
  ports:
    - { name: http, port: 8470, targetPort: http }
