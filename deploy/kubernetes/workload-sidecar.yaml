# ibwatch beside an RDMA workload, for as long as that runs. It needs Kubernetes 1.29.
# Put in your images and your device plugin's resource.
apiVersion: batch/v1
kind: Job
metadata:
  name: watched-workload
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      initContainers:
        - name: ibwatch
          image: ibwatch:0.2.0
          restartPolicy: Always  # a sidecar: it starts first, and ends when the workload has
          args:
            # If the pod has an adapter to itself, in exclusive namespace mode, leave out this
            # flag and the volume: then only the pod's own /sys shows it.
            - --path.sysfs=/host/sys
            - --path.state=
            - --alerts.labels=instance=$(NODE_NAME)
            - --no-collector.pma
            - --no-collector.sm
            - --no-collector.ethtool
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: 10315}
          # No readiness or start-up probe: the workload must not wait for its monitor.
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
      containers:
        - name: workload
          image: your-workload
          resources:
            limits: {rdma/hca_shared: 1}
          securityContext:
            capabilities: {add: [IPC_LOCK]}
      volumes:
        - {name: sys, hostPath: {path: /sys, type: Directory}}
