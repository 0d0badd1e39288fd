# SNMPv3 on UDP port 1161 of every node: snmpd, with ibwatch as its subagent. Neither is root.
# Put in your images, and make the user first:
#   echo 'createUser ibwatch SHA-256 AUTH-PASSPHRASE AES PRIV-PASSPHRASE' > user.conf
#   kubectl create secret generic ibwatch-snmp --from-file=user.conf
apiVersion: v1
kind: ConfigMap
metadata:
  name: ibwatch-snmp
data:
  snmpd.conf: |
    master agentx
    agentXSocket /run/agentx/master
    view ibwatch included .1.3.6.1.4.1.8072.9999.9999.4391
    view ibwatch included .1.3.6.1.3.117
    view ibwatch included .1.3.6.1.2.1.1
    view ibwatch included .1.3.6.1.2.1.2
    view ibwatch included .1.3.6.1.2.1.31
    rouser ibwatch priv -V ibwatch
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ibwatch-snmp
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ibwatch-snmp}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ibwatch-snmp}
    spec:
      hostNetwork: true  # so that snmpd's ifTable is the node's, which ibwatch's tables refer to
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534  # the same for both, which lets ibwatch use snmpd's socket
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: snmpd
          image: your-snmpd
          command: [snmpd]
          args: [-f, -Le, -C, -c, "/etc/snmp/snmpd.conf,/etc/snmp/user.conf", "udp:1161"]
          env:
            - {name: MIBS, value: ""}
            - {name: SNMP_PERSISTENT_DIR, value: /var/lib/snmp}
          ports:
            - {name: snmp, containerPort: 1161, protocol: UDP}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: agentx, mountPath: /run/agentx}
            - {name: snmpd-config, mountPath: /etc/snmp, readOnly: true}
            - {name: snmpd-state, mountPath: /var/lib/snmp}
        - name: ibwatch
          image: ibwatch:0.2.0
          args:
            - --snmp.agentx=/run/agentx/master
            - --path.sysfs=/host/sys
            - --web.listen-address=
            - --no-collector.pma
            - --no-collector.sm
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: agentx, mountPath: /run/agentx}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: state, mountPath: /var/lib/ibwatch}
      volumes:
        - {name: agentx, emptyDir: {}}
        - {name: snmpd-state, emptyDir: {}}
        - {name: state, emptyDir: {}}
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        - name: snmpd-config
          projected:
            defaultMode: 288  # 0440
            sources:
              - configMap: {name: ibwatch-snmp}
              - secret: {name: ibwatch-snmp}
