apiVersion: v1
kind: Service
metadata:
  name: dev-s3
spec:
  selector:
    app.kubernetes.io/name: dev-s3
  ports:
    - {name: s3, port: 8333}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dev-s3
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: dev-s3
  template:
    metadata:
      labels:
        app.kubernetes.io/name: dev-s3
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: seaweedfs
          image: chrislusf/seaweedfs:4.18
          command: [weed, server]
          args:
            - -dir=/data
            # Only the S3 gateway listens beyond the pod.
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
            - -master.peers=none
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=256
            - -volume.max=100
            - -volume.preStopSeconds=0
          envFrom:
            - secretRef: {name: s3}
          ports:
            - {name: s3, containerPort: 8333}
          # The pod is not ready until its bucket exists.
          startupProbe:
            exec:
              command:
                - sh
                - -c
                - printf 's3.bucket.create -name data\ns3.bucket.list\n' | weed shell -master=127.0.0.1:9333 | grep 'data.*size'
            periodSeconds: 2
            timeoutSeconds: 20
            failureThreshold: 60
          readinessProbe:
            tcpSocket: {port: s3}
            periodSeconds: 2
          resources:
            requests: {cpu: 50m, memory: 256Mi, ephemeral-storage: 1Gi}
            limits: {memory: 1Gi, ephemeral-storage: 20Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
      # The data goes with the pod.
      volumes:
        - {name: data, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
