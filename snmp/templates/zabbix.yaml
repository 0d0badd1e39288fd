# A template in the format of Zabbix 6.0. docs/snmp.md says how to use it.
zabbix_export:
  version: '6.0'
  groups:
    - uuid: 36bff6c29af64692839d077febfc7079
      name: Templates/Network devices
  templates:
    - uuid: 768e981a2d4d4acc9eb8892c4dece9c8
      template: ibwatch by SNMP
      name: ibwatch by SNMP
      description: |
        An InfiniBand host and its fabric, as ibwatch serves them. Needs SNMPv2c or v3.
        Each alert of ibwatch is one problem, so set thresholds and holds in ibwatch.
      groups:
        - name: Templates/Network devices
      macros:
        - macro: '{$IBWATCH.NODATA}'
          value: 5m
          description: How long ibwatch may be silent.
        - macro: '{$IBWATCH.ALERT.KEEP}'
          value: 7d
          description: How long an alert that has ended keeps its item, trigger and past problems.
        - macro: '{$IBWATCH.DEVICE.MATCHES}'
          value: '.*'
          description: The host's devices whose ports are discovered.
        - macro: '{$IBWATCH.NODE.MATCHES}'
          value: '.*'
          description: The fabric's nodes whose ports, sensors, fans and supplies are discovered.

      items:
        - uuid: c4d1d6d09cee4cdcbeed1f1327a62b43
          name: ibwatch version
          type: SNMP_AGENT
          snmp_oid: 1.3.6.1.4.1.8072.9999.9999.4391.1.1.1.0
          key: ibwatch.version
          delay: 30s
          history: 1d
          trends: '0'
          value_type: CHAR
          description: '"absent" while snmpd answers without ibwatch.'
          preprocessing:
            - type: CHECK_NOT_SUPPORTED
              parameters: ['']
              error_handler: CUSTOM_VALUE
              error_handler_params: absent
          tags: [{tag: component, value: agent}]
          triggers:
            - uuid: ecd5a742883e48b792ff4748d11e65d5
              name: No data from ibwatch
              expression: >-
                nodata(/ibwatch by SNMP/ibwatch.version,{$IBWATCH.NODATA})=1 or
                (last(/ibwatch by SNMP/ibwatch.version)="absent" and
                count(/ibwatch by SNMP/ibwatch.version,{$IBWATCH.NODATA},"ne","absent")=0)
              priority: AVERAGE
              description: ibwatch or snmpd is not running, or snmpd's view hides IBWATCH-MIB.
        - uuid: 7c601f036476482aa16b14edf9a2b492
          name: Critical alerts
          type: SNMP_AGENT
          snmp_oid: 1.3.6.1.4.1.8072.9999.9999.4391.1.19.1.3.8.99.114.105.116.105.99.97.108
          key: ibwatch.alerts[critical]
          tags: &alerts [{tag: component, value: alerts}]
        - uuid: 4872c52e16ae4a978e2b130fc3b6d91b
          name: Warning alerts
          type: SNMP_AGENT
          snmp_oid: 1.3.6.1.4.1.8072.9999.9999.4391.1.19.1.3.7.119.97.114.110.105.110.103
          key: ibwatch.alerts[warning]
          tags: *alerts
        - uuid: c8633aa0729d40159a9be37c6b177b35
          name: Info alerts
          type: SNMP_AGENT
          snmp_oid: 1.3.6.1.4.1.8072.9999.9999.4391.1.19.1.3.4.105.110.102.111
          key: ibwatch.alerts[info]
          tags: *alerts
        # The dots are not escaped, so that the sed that moves the root finds them.
        - uuid: 7822c28492384f1fa0bc2e881f234e7b
          name: ibwatch notifications
          type: SNMP_TRAP
          key: 'snmptrap["8072.9999.9999.4391.0.[123]\b|IBWATCH-MIB::"]'
          delay: '0'
          trends: '0'
          value_type: LOG
          description: |
            A log without a trigger, as the problems come from the table of alerts.
            snmptrapd must print numeric OIDs, or have IBWATCH-MIB loaded.
          tags: *alerts

      discovery_rules:
        - uuid: e8864be4d6824eed88d45c3afc38536c
          name: Alerts
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#ALERT},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.1,
            {#SEVERITY},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.2,
            {#SUBJECT},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.3,
            {#SUMMARY},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.4,
            {#ADVICE},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.5,
            {#ID},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.6,
            {#CABLE},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.8,
            {#CAUSE},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.9,
            {#SILENCED},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.10,
            {#JOBS},1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.13]
          key: ibwatch.alert.discovery
          delay: 1m
          lifetime: '{$IBWATCH.ALERT.KEEP}'
          description: Keep lost resources enabled, or their problems never close.
          # A row that comes or goes during the walk lacks its name or its ID.
          filter:
            evaltype: AND
            conditions:
              - {macro: '{#ALERT}', operator: EXISTS, formulaid: A}
              - {macro: '{#ID}', operator: EXISTS, formulaid: B}
              # A problem that was open before its silence stays open, as a lost resource.
              - {macro: '{#SILENCED}', operator: NOT_MATCHES_REGEX, value: '^1$', formulaid: C}
          preprocessing:
            # Anyone can name a job or a node, and Zabbix would take braces for one of its macros.
            - &without_braces
              type: JAVASCRIPT
              parameters:
                - |
                  return JSON.stringify(JSON.parse(value).map(function (row) {
                      Object.keys(row).forEach(function (macro) {
                          row[macro] = String(row[macro]).replace(/[{]/g, '(').replace(/[}]/g, ')');
                      });
                      return row;
                  }));
            # Most alerts lack some of these notes, and Zabbix would print a missing macro's name.
            - type: JAVASCRIPT
              parameters:
                - |
                  return JSON.stringify(JSON.parse(value).map(function (row) {
                      row['{#NOTES}'] = (row['{#CAUSE}'] ? '\nCause: ' + row['{#CAUSE}'] : '') +
                                        (row['{#CABLE}'] ? '\nCable: ' + row['{#CABLE}'] : '') +
                                        (row['{#JOBS}'] ? '\nJobs: ' + row['{#JOBS}'] : '');
                      return row;
                  }));
          item_prototypes:
            - uuid: 1e032c6af4504ccabfa9484b01255dbd
              name: 'Alert {#ALERT} {#ID}'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.18.1.4.{#SNMPINDEX}'
              key: 'ibwatch.alert[{#ID}]'
              delay: 30s
              history: 1d
              trends: '0'
              value_type: CHAR
              description: The summary, or "resolved" once the row has gone.
              # An unsupported item would leave its problem open for ever.
              preprocessing:
                - type: CHECK_NOT_SUPPORTED
                  parameters: ['']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: resolved
              tags: *alerts
              trigger_prototypes:
                - uuid: 7931347b88cc461d83a9439abb2e090b
                  name: '{#SUMMARY}'
                  # An alert that returns may fire before discovery has renamed its trigger.
                  event_name: '{ITEM.VALUE}'
                  expression: 'last(/ibwatch by SNMP/ibwatch.alert[{#ID}])<>"resolved"'
                  # The rows also go when ibwatch stops, which resolves nothing.
                  recovery_mode: RECOVERY_EXPRESSION
                  recovery_expression: >-
                    count(/ibwatch by SNMP/ibwatch.alert[{#ID}],#2,"eq","resolved")=2 and
                    count(/ibwatch by SNMP/ibwatch.version,#2,"eq","absent")=0
                  priority: WARNING
                  description: '{#ADVICE}{#NOTES}'
                  tags:
                    - {tag: alertname, value: '{#ALERT}'}
                    - {tag: subject, value: '{#SUBJECT}'}
          overrides:
            - name: critical
              step: '1'
              filter:
                conditions:
                  - {macro: '{#SEVERITY}', value: '^critical$', formulaid: A}
              operations:
                - operationobject: TRIGGER_PROTOTYPE
                  operator: REGEXP
                  value: '.*'
                  severity: HIGH
            - name: info
              step: '2'
              filter:
                conditions:
                  - {macro: '{#SEVERITY}', value: '^info$', formulaid: A}
              operations:
                - operationobject: TRIGGER_PROTOTYPE
                  operator: REGEXP
                  value: '.*'
                  severity: INFO

        - uuid: 2b3308e5793c442c8d8b52afdecd6296
          name: Collectors
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#COLLECTOR},1.3.6.1.4.1.8072.9999.9999.4391.1.2.1.1]'
          key: ibwatch.collector.discovery
          delay: 1h
          lifetime: 7d
          item_prototypes:
            - uuid: 390adf008af84f648811c2275d83cdc1
              name: 'Collector {#COLLECTOR}: success'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.2.1.2.{#SNMPINDEX}'
              key: 'ibwatch.collector.success[{#COLLECTOR}]'
              valuemap: {name: Flag}
              preprocessing: &gauge
                # What a port lacks, such as a rate while it is down, is a gap and no error.
                - &optional
                  type: CHECK_NOT_SUPPORTED
                  parameters: ['']
                  error_handler: DISCARD_VALUE
              tags: &collector
                - {tag: component, value: collector}
                - {tag: collector, value: '{#COLLECTOR}'}
            - uuid: 8e439b0f7443449e9f37c14113b266a7
              name: 'Collector {#COLLECTOR}: duration'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.2.1.4.{#SNMPINDEX}'
              key: 'ibwatch.collector.duration[{#COLLECTOR}]'
              value_type: FLOAT
              units: s
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.000001']}
              tags: *collector

        - uuid: 032db4a4abfe482e8e7894fae00a4f48
          name: Host ports
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#DEVICE},1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.1,
            {#PORT},1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.2]
          key: ibwatch.port.discovery
          delay: 1h
          lifetime: 7d
          filter:
            conditions:
              - {macro: '{#DEVICE}', value: '{$IBWATCH.DEVICE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: 6cdb32f030b24941a153dac8bb1cbcb6
              name: 'Port {#DEVICE}:{#PORT}: state'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.5.{#SNMPINDEX}'
              key: 'ibwatch.port.state[{#DEVICE},{#PORT}]'
              valuemap: {name: Port state}
              preprocessing: *gauge
              tags: &port
                - {tag: component, value: port}
                - {tag: device, value: '{#DEVICE}'}
            - uuid: 304bb8e3828949dd98bddb28cd949ffc
              name: 'Port {#DEVICE}:{#PORT}: rate'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.8.{#SNMPINDEX}'
              key: 'ibwatch.port.rate[{#DEVICE},{#PORT}]'
              units: bps
              preprocessing: &megabits
                - *optional
                - {type: MULTIPLIER, parameters: ['1000000']}
              tags: *port
            - uuid: 35ee777692a8462db570a506098b3733
              name: 'Port {#DEVICE}:{#PORT}: expected rate'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.16.{#SNMPINDEX}'
              key: 'ibwatch.port.expected_rate[{#DEVICE},{#PORT}]'
              units: bps
              preprocessing: *megabits
              tags: *port
            - uuid: 78679b38351d468aab9c9dc37936988b
              name: 'Port {#DEVICE}:{#PORT}: received'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.20.{#SNMPINDEX}'
              key: 'ibwatch.port.received[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: bps
              preprocessing: &traffic
                - *optional
                # This step drops a value below the last, so a clear makes no spike.
                - {type: CHANGE_PER_SECOND, parameters: ['']}
                - {type: MULTIPLIER, parameters: ['8']}
              tags: *port
            - uuid: 50c40af1966e493093de15764ced9ec1
              name: 'Port {#DEVICE}:{#PORT}: sent'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.21.{#SNMPINDEX}'
              key: 'ibwatch.port.sent[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: bps
              preprocessing: *traffic
              tags: *port
            - uuid: 3f2e194c7f8549cbab92266fdb3c8ede
              name: 'Port {#DEVICE}:{#PORT}: symbol errors'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.28.{#SNMPINDEX}'
              key: 'ibwatch.port.symbol_errors[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: /s
              preprocessing: &per_second
                - *optional
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: *port
            - uuid: 76bf8b17a5f34462a895f22e0ee7aa1e
              name: 'Port {#DEVICE}:{#PORT}: link recoveries'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.29.{#SNMPINDEX}'
              key: 'ibwatch.port.recoveries[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *port
            - uuid: ed0ad390cd614017b9919a03e2c289f3
              name: 'Port {#DEVICE}:{#PORT}: link downs'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.30.{#SNMPINDEX}'
              key: 'ibwatch.port.downs[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *port
            - uuid: abdcf8b0f70540be9ba1f35610889bbe
              name: 'Port {#DEVICE}:{#PORT}: receive errors'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.31.{#SNMPINDEX}'
              key: 'ibwatch.port.receive_errors[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *port
            - uuid: 2e56df221b7f4354a4d4855b97dc18ca
              name: 'Port {#DEVICE}:{#PORT}: transmit discards'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.4.1.34.{#SNMPINDEX}'
              key: 'ibwatch.port.discards[{#DEVICE},{#PORT}]'
              delay: 3m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *port
          graph_prototypes:
            - uuid: 9d6d8a3d40794a79abbb141465c6a594
              name: 'Port {#DEVICE}:{#PORT}: traffic'
              graph_items:
                - sortorder: '0'
                  color: '2E7D32'
                  item:
                    host: ibwatch by SNMP
                    key: 'ibwatch.port.received[{#DEVICE},{#PORT}]'
                - sortorder: '1'
                  color: '1565C0'
                  item:
                    host: ibwatch by SNMP
                    key: 'ibwatch.port.sent[{#DEVICE},{#PORT}]'

        - uuid: 3502f1dc10264598bc45a161fe37c8f6
          name: Bonds
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#BOND},1.3.6.1.4.1.8072.9999.9999.4391.1.9.1.1]'
          key: ibwatch.bond.discovery
          delay: 1h
          lifetime: 7d
          item_prototypes:
            - uuid: 7c862f00fa1c48739c08b24a816b2105
              name: 'Bond {#BOND}: up'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.9.1.5.{#SNMPINDEX}'
              key: 'ibwatch.bond.up[{#BOND}]'
              valuemap: {name: Flag}
              preprocessing: *gauge
              tags: &bond
                - {tag: component, value: bond}
                - {tag: bond, value: '{#BOND}'}
            - uuid: cf75c6d8c4184f5b9b21ae7c4a3f872d
              name: 'Bond {#BOND}: members'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.9.1.6.{#SNMPINDEX}'
              key: 'ibwatch.bond.members[{#BOND}]'
              preprocessing: *gauge
              tags: *bond
            - uuid: 559bf2600643466387b9095fd50b0929
              name: 'Bond {#BOND}: members up'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.9.1.7.{#SNMPINDEX}'
              key: 'ibwatch.bond.members_up[{#BOND}]'
              preprocessing: *gauge
              tags: *bond

        - uuid: 8ce3504cc04b421fada433ad0e249767
          name: Temperatures
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#DEVICE},1.3.6.1.4.1.8072.9999.9999.4391.1.7.1.1,
            {#SENSOR},1.3.6.1.4.1.8072.9999.9999.4391.1.7.1.2]
          key: ibwatch.temperature.discovery
          delay: 1h
          lifetime: 7d
          item_prototypes:
            - uuid: 7003e542c7ab4c20955626fc3f5b24a2
              name: 'Sensor {#DEVICE} {#SENSOR}: temperature'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.7.1.3.{#SNMPINDEX}'
              key: 'ibwatch.temperature.celsius[{#DEVICE},"{#SENSOR}"]'
              value_type: FLOAT
              units: °C
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.001']}
              tags: &temperature
                - {tag: component, value: temperature}
                - {tag: device, value: '{#DEVICE}'}

        - uuid: 5e89b73bba5d49bc9f4ee01e49a6d5c1
          name: Modules
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#DEVICE},1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.1,
            {#PORT},1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.2]
          key: ibwatch.module.discovery
          delay: 1h
          lifetime: 7d
          description: Needs --collector.phy without --collector.fabric.
          filter:
            conditions:
              - {macro: '{#DEVICE}', value: '{$IBWATCH.DEVICE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: e4748365cef24b249fe686d77a430772
              name: 'Module {#DEVICE}:{#PORT}: part number'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.5.{#SNMPINDEX}'
              key: 'ibwatch.module.part[{#DEVICE},{#PORT}]'
              delay: 5m
              trends: '0'
              value_type: CHAR
              preprocessing: *gauge
              tags: &module
                - {tag: component, value: module}
                - {tag: device, value: '{#DEVICE}'}
            - uuid: 55c11b17ca3943a2a1ef854b62f31d37
              name: 'Module {#DEVICE}:{#PORT}: serial number'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.6.{#SNMPINDEX}'
              key: 'ibwatch.module.serial[{#DEVICE},{#PORT}]'
              delay: 5m
              trends: '0'
              value_type: CHAR
              preprocessing: *gauge
              tags: *module
            - uuid: efe004c0faf94568a20a87bc05012895
              name: 'Module {#DEVICE}:{#PORT}: temperature'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.11.{#SNMPINDEX}'
              key: 'ibwatch.module.celsius[{#DEVICE},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: °C
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.001']}
              tags: *module
            - uuid: a76f8e47f2c548e9a0bc85ec5750c442
              name: 'Module {#DEVICE}:{#PORT}: light received'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.14.{#SNMPINDEX}'
              key: 'ibwatch.module.received[{#DEVICE},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: '!mW'
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.000001']}
              tags: *module
            - uuid: 7ebe074159454baa85dc619012d88419
              name: 'Module {#DEVICE}:{#PORT}: light sent'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.25.1.17.{#SNMPINDEX}'
              key: 'ibwatch.module.sent[{#DEVICE},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: '!mW'
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.000001']}
              tags: *module

        - uuid: 9ba881621bce4874be61f22dd55c58b1
          name: Bit errors
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#DEVICE},1.3.6.1.4.1.8072.9999.9999.4391.1.27.1.1,
            {#PORT},1.3.6.1.4.1.8072.9999.9999.4391.1.27.1.2]
          key: ibwatch.phy.discovery
          delay: 1h
          lifetime: 7d
          description: Needs --collector.phy without --collector.fabric.
          filter:
            conditions:
              - {macro: '{#DEVICE}', value: '{$IBWATCH.DEVICE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: f26d9e50ee364231b54229495f0bc08f
              name: 'Port {#DEVICE}:{#PORT}: raw errors in a trillion bits'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.27.1.15.{#SNMPINDEX}'
              key: 'ibwatch.phy.raw_errors[{#DEVICE},{#PORT}]'
              delay: 5m
              preprocessing: *gauge
              tags: &phy
                - {tag: component, value: bit errors}
                - {tag: device, value: '{#DEVICE}'}
            - uuid: 964ccea104c04a1ea0eeb89396f02b74
              name: 'Port {#DEVICE}:{#PORT}: worst FEC bin'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.27.1.16.{#SNMPINDEX}'
              key: 'ibwatch.phy.worst_bin[{#DEVICE},{#PORT}]'
              delay: 5m
              preprocessing: *gauge
              tags: *phy
            - uuid: ef49edad896b498ebddf07536945e512
              name: 'Port {#DEVICE}:{#PORT}: errors after FEC'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.27.1.12.{#SNMPINDEX}'
              key: 'ibwatch.phy.effective_errors[{#DEVICE},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *phy

        - uuid: 81423acd0b8a4ae390c911dfc7c7d597
          name: Subnets
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#SUBNET},1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.1]'
          key: ibwatch.subnet.discovery
          delay: 1h
          lifetime: 7d
          item_prototypes:
            - uuid: db69ccbc1229423b987b30b5d89509f9
              name: 'Subnet {#SUBNET}: switches'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.6.{#SNMPINDEX}'
              key: 'ibwatch.subnet.switches[{#SUBNET}]'
              preprocessing: *gauge
              tags: &subnet
                - {tag: component, value: subnet}
                - {tag: subnet, value: '{#SUBNET}'}
            - uuid: a04181be721645039676da21843f66de
              name: 'Subnet {#SUBNET}: links up'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.9.{#SNMPINDEX}'
              key: 'ibwatch.subnet.links_up[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet
            - uuid: d68050c3ea734fd9b86f90353c350f7b
              name: 'Subnet {#SUBNET}: links down'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.10.{#SNMPINDEX}'
              key: 'ibwatch.subnet.links_down[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet
            - uuid: 96bef226edef4028b0c8946a27cd8ad1
              name: 'Subnet {#SUBNET}: master subnet managers'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.12.{#SNMPINDEX}'
              key: 'ibwatch.subnet.masters[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet
            - uuid: 3edff44e4bee4c99819e93b7448da00a
              name: 'Subnet {#SUBNET}: standby subnet managers'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.14.1.13.{#SNMPINDEX}'
              key: 'ibwatch.subnet.standbys[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet

        - uuid: 63c0c1f9d7fb4c3ca4723b96fc55578c
          name: Routes
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#SUBNET},1.3.6.1.4.1.8072.9999.9999.4391.1.36.1.1]'
          key: ibwatch.routes.discovery
          delay: 1h
          lifetime: 7d
          description: Finds nothing without --collector.routes.
          item_prototypes:
            - uuid: 596d869e14d5429c84be0be31cad6f82
              name: 'Subnet {#SUBNET}: unreachable pairs of hosts'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.36.1.3.{#SNMPINDEX}'
              key: 'ibwatch.routes.unreachable[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet
            - uuid: 1440fd6eb6e94d36b10ed88d1a3f3f4a
              name: 'Subnet {#SUBNET}: pairs of hosts with an unknown route'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.36.1.4.{#SNMPINDEX}'
              key: 'ibwatch.routes.unknown[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet

        - uuid: 3bbc8aa29c8a4f2599ee3fd778cd388c
          name: P_Keys
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#SUBNET},1.3.6.1.4.1.8072.9999.9999.4391.1.42.1.1]'
          key: ibwatch.pkeys.discovery
          delay: 1h
          lifetime: 7d
          description: Finds nothing without --collector.partitions.
          item_prototypes:
            - uuid: 2c483ac0698d4c3f8ad0e5f08d35c07c
              name: 'Subnet {#SUBNET}: ports with wrong P_Keys'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.42.1.12.{#SNMPINDEX}'
              key: 'ibwatch.pkeys.mismatched[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet
            - uuid: b22d827c000045d4b975d4bb8e9cc346
              name: 'Subnet {#SUBNET}: ports with unknown P_Keys'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.42.1.13.{#SNMPINDEX}'
              key: 'ibwatch.pkeys.unknown[{#SUBNET}]'
              preprocessing: *gauge
              tags: *subnet

        # Discovered, as plain items would be unsupported on every agent without Slurm.
        - uuid: ec52096bfc1d4fbcb7bdb07a5b5fcf8a
          name: Slurm
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#RUNNING},1.3.6.1.4.1.8072.9999.9999.4391.1.48.2]'
          key: ibwatch.jobs.discovery
          delay: 1h
          lifetime: 7d
          description: Finds nothing without --jobs.slurmrestd.
          item_prototypes:
            - uuid: 7a313a634c0d4951a52294bfab8a4a9a
              name: 'Slurm: running jobs'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.48.2.{#SNMPINDEX}'
              key: 'ibwatch.jobs.running[{#SNMPINDEX}]'
              preprocessing: *gauge
              tags: &jobs [{tag: component, value: jobs}]
            - uuid: 710c7eae2c50462dab676b18d1b13a4d
              name: 'Slurm: hosts without an adapter'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.48.3.{#SNMPINDEX}'
              key: 'ibwatch.jobs.unmatched[{#SNMPINDEX}]'
              preprocessing: *gauge
              tags: *jobs
            - uuid: b7600ac0f8d24112988994eab1ba95e7
              name: 'Slurm: last answer'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.48.1.{#SNMPINDEX}'
              key: 'ibwatch.jobs.answer[{#SNMPINDEX}]'
              units: unixtime
              preprocessing: *gauge
              tags: *jobs

        - uuid: 47523fefbdaa476da7bc80649d1f632b
          name: Fabric ports
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#GUID},1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.1,
            {#PORT},1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.2,
            {#NODE},1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.12]
          key: ibwatch.fabric.port.discovery
          preprocessing: [*without_braces]
          delay: 1h
          lifetime: 7d
          status: DISABLED
          description: Needs --snmp.fabric-ports. Seven items for each end of every cable.
          filter:
            conditions:
              - {macro: '{#NODE}', value: '{$IBWATCH.NODE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: 83d7b07c9de74207b73ebd300422de6b
              name: 'Fabric port {#NODE}:{#PORT}: state'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.5.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.state[{#GUID},{#PORT}]'
              delay: 5m
              valuemap: {name: Port state}
              preprocessing: *gauge
              tags: &fabric_port
                - {tag: component, value: fabric port}
                - {tag: guid, value: '{#GUID}'}
            - uuid: a2bafe5ea3c944df881e9b4df31e3d1e
              name: 'Fabric port {#NODE}:{#PORT}: rate'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.8.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.rate[{#GUID},{#PORT}]'
              delay: 5m
              units: bps
              preprocessing: *megabits
              tags: *fabric_port
            - uuid: 88888fe496bc42aeaaceae90d871399c
              name: 'Fabric port {#NODE}:{#PORT}: received'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.20.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.received[{#GUID},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: bps
              preprocessing: *traffic
              tags: *fabric_port
            - uuid: 10c9ad20a8ca41bfb961d26f79323682
              name: 'Fabric port {#NODE}:{#PORT}: sent'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.21.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.sent[{#GUID},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: bps
              preprocessing: *traffic
              tags: *fabric_port
            - uuid: 9f0666fe2aeb44a296b90c8718620a86
              name: 'Fabric port {#NODE}:{#PORT}: symbol errors'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.28.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.symbol_errors[{#GUID},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *fabric_port
            - uuid: 8753e671cf214d178a1982dbe9887908
              name: 'Fabric port {#NODE}:{#PORT}: receive errors'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.31.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.receive_errors[{#GUID},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *fabric_port
            - uuid: 04c5f9412267481096e7507ca246bd09
              name: 'Fabric port {#NODE}:{#PORT}: transmit discards'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.17.1.34.{#SNMPINDEX}'
              key: 'ibwatch.fabric.port.discards[{#GUID},{#PORT}]'
              delay: 5m
              value_type: FLOAT
              units: /s
              preprocessing: *per_second
              tags: *fabric_port

        - uuid: dcabc11450464a3aa64c00d59533d875
          name: Fabric temperatures
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#GUID},1.3.6.1.4.1.8072.9999.9999.4391.1.33.1.1,
            {#SENSOR},1.3.6.1.4.1.8072.9999.9999.4391.1.33.1.2,
            {#NODE},1.3.6.1.4.1.8072.9999.9999.4391.1.33.1.3]
          key: ibwatch.fabric.sensor.discovery
          preprocessing: [*without_braces]
          delay: 1h
          lifetime: 7d
          status: DISABLED
          description: Needs --collector.fabric and --collector.phy. One item for each sensor.
          filter:
            conditions:
              - {macro: '{#NODE}', value: '{$IBWATCH.NODE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: ea2f62f25e1542a29408de58b4ceabd3
              name: 'Sensor {#NODE} {#SENSOR}: temperature'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.33.1.4.{#SNMPINDEX}'
              key: 'ibwatch.fabric.sensor.celsius[{#GUID},"{#SENSOR}"]'
              delay: 5m
              value_type: FLOAT
              units: °C
              preprocessing:
                - *optional
                - {type: MULTIPLIER, parameters: ['0.001']}
              tags:
                - {tag: component, value: temperature}
                - {tag: guid, value: '{#GUID}'}

        - uuid: ed244929afdf4cfb9726d674480b303e
          name: Switch fans
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#GUID},1.3.6.1.4.1.8072.9999.9999.4391.1.34.1.1,
            {#FAN},1.3.6.1.4.1.8072.9999.9999.4391.1.34.1.2,
            {#NODE},1.3.6.1.4.1.8072.9999.9999.4391.1.34.1.3]
          key: ibwatch.fabric.fan.discovery
          preprocessing: [*without_braces]
          delay: 1h
          lifetime: 7d
          status: DISABLED
          description: Needs --collector.fabric and --collector.phy. Two items for each fan.
          filter:
            conditions:
              - {macro: '{#NODE}', value: '{$IBWATCH.NODE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: c25106296ac34e05b20a7cc942c5e168
              name: 'Fan {#NODE} {#FAN}: up'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.34.1.4.{#SNMPINDEX}'
              key: 'ibwatch.fabric.fan.up[{#GUID},{#FAN}]'
              delay: 5m
              valuemap: {name: Flag}
              preprocessing: *gauge
              tags: &fabric_fan
                - {tag: component, value: fan}
                - {tag: guid, value: '{#GUID}'}
            - uuid: c40bc6fb0ab449d79bee8140d6fdde12
              name: 'Fan {#NODE} {#FAN}: speed'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.34.1.5.{#SNMPINDEX}'
              key: 'ibwatch.fabric.fan.speed[{#GUID},{#FAN}]'
              delay: 5m
              units: '!rpm'
              preprocessing: *gauge
              tags: *fabric_fan

        - uuid: bd5c56af454c4cde87b2e2aeb516dbe1
          name: Switch power supplies
          type: SNMP_AGENT
          snmp_oid: >-
            discovery[{#GUID},1.3.6.1.4.1.8072.9999.9999.4391.1.35.1.1,
            {#SUPPLY},1.3.6.1.4.1.8072.9999.9999.4391.1.35.1.2,
            {#NODE},1.3.6.1.4.1.8072.9999.9999.4391.1.35.1.3]
          key: ibwatch.fabric.supply.discovery
          preprocessing: [*without_braces]
          delay: 1h
          lifetime: 7d
          status: DISABLED
          description: Needs --collector.fabric and --collector.phy. Two items for each supply.
          filter:
            conditions:
              - {macro: '{#NODE}', value: '{$IBWATCH.NODE.MATCHES}', formulaid: A}
          item_prototypes:
            - uuid: eab4ea9848784c92b76f0304bc8eafa2
              name: 'Power supply {#NODE} {#SUPPLY}: up'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.35.1.4.{#SNMPINDEX}'
              key: 'ibwatch.fabric.supply.up[{#GUID},{#SUPPLY}]'
              delay: 5m
              valuemap: {name: Flag}
              preprocessing: *gauge
              tags: &fabric_supply
                - {tag: component, value: power supply}
                - {tag: guid, value: '{#GUID}'}
            - uuid: 82f7ad7292154730be8a98ebd4c933ad
              name: 'Power supply {#NODE} {#SUPPLY}: power'
              type: SNMP_AGENT
              snmp_oid: '1.3.6.1.4.1.8072.9999.9999.4391.1.35.1.5.{#SNMPINDEX}'
              key: 'ibwatch.fabric.supply.watts[{#GUID},{#SUPPLY}]'
              delay: 5m
              units: W
              preprocessing: *gauge
              tags: *fabric_supply

      valuemaps:
        - uuid: d8f15d5380004fcda21bf394fef30d43
          name: Flag
          mappings:
            - {value: '0', newvalue: 'no'}
            - {value: '1', newvalue: 'yes'}
        - uuid: 0daaa72c54cc47ef96acba86c6c2e14e
          name: Port state
          mappings:
            - {value: '1', newvalue: down}
            - {value: '2', newvalue: init}
            - {value: '3', newvalue: armed}
            - {value: '4', newvalue: active}
            - {value: '5', newvalue: activeDeferred}
