# A workload that starts only if its node's adapters are fit for it.
# Put in your images, your device plugin's resource, and the ports and rate that you expect.
apiVersion: batch/v1
kind: Job
metadata:
  name: checked-workload
spec:
  backoffLimit: 3  # each try is a new pod, which may well come to the same node
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      initContainers:
        - name: ibwatch
          image: ibwatch:0.2.0
          # Any exit code but 0 stops the pod: 1 for a warning, 2 critical, 3 unknown.
          args:
            - check
            - --path.sysfs=/host/sys
            # There is no baseline here, so only these tell a dead or a slow port.
            - --path.state=
            - --expect.ports=2
            - --expect.rate=400
            # These warnings need not cost a job, so they are printed but pass.
            - --alerts.severity=CounterSaturated=info,AdapterHot=info,PCIeBottleneck=info
            - --alerts.severity=BondDegraded=info,IPoIBMisconfigured=info
            - --alerts.labels=instance=$(NODE_NAME)
            - --no-collector.pma
            - --no-collector.sm
            - --no-collector.ethtool
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          terminationMessagePolicy: FallbackToLogsOnError  # kubectl describe shows the fault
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
