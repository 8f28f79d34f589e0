# Three Sheaf instances, for a Kafka that you already run. docs/kubernetes.md explains this file.

# For HTTP clients. It sends requests only to pods that are ready.
apiVersion: v1
kind: Service
metadata:
  name: sheaf
spec:
  selector: {app: sheaf}
  ports:
    - {name: http, port: 7070, targetPort: http}
---
# Gives each pod a name, such as sheaf-0.sheaf-pods, for MongoDB's drivers.
apiVersion: v1
kind: Service
metadata:
  name: sheaf-pods
spec:
  clusterIP: None
  selector: {app: sheaf}
  ports:
    - {name: mongo, port: 27017, targetPort: mongo}
---
# While nodes are drained, only one instance is down at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sheaf
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: sheaf}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sheaf
spec:
  serviceName: sheaf-pods
  replicas: 3
  # Otherwise the first pod would take every shard, and then have to hand most of them over.
  podManagementPolicy: Parallel
  # Kubernetes would not wait for /health/ready between pods, so an upgrade deletes them in turn.
  updateStrategy: {type: OnDelete}
  # Nothing erases deleted documents from the volume of a pod that is gone.
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}
  selector:
    matchLabels: {app: sheaf}
  template:
    metadata:
      labels: {app: sheaf}
    spec:
      # Otherwise Kubernetes sets SHEAF_PORT=tcp://... for the service "sheaf", which Sheaf reads as --port.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
      # A shard and its standby should not share a machine.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: sheaf}
      containers:
        - name: sheaf
          image: registry.example/sheaf:0.2.0
          command: [sheaf, serve]
          args:
            - --bind=0.0.0.0
            - --port=7070
            - --mongo-port=27017
            - --advertise=http://$(POD_IP):7070
            - --data-dir=/data
            - --keys=/secrets/keys.json
            - --kafka-config=/secrets/kafka.properties
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: SHEAF_CLUSTER_SECRET
              valueFrom:
                secretKeyRef: {name: sheaf, key: cluster-secret}
            - name: SHEAF_JAVA_OPTS
              value: -Xmx2g
          ports:
            - {name: http, containerPort: 7070}
            - {name: mongo, containerPort: 27017}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/serving, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Gives the service time to stop sending requests, before Sheaf starts to refuse them.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: sheaf}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
