# Optional: node_exporter's names for a host's series, so that existing dashboards keep working.
# Turn node_exporter's infiniband collector off, or each series will be there twice.
# docs/guides/moving-over.md has the relabelling that keeps job and instance.
groups:
  - name: ibwatch-as-node-exporter
    rules:
      - record: node_infiniband_info
        expr: |-
          max without (guid, system_guid, description, node_type, driver, pci_address, function) (
            infiniband_device_info)
      # node_exporter gives the rate as ibstat prints it, which up to FDR includes line coding.
      - record: node_infiniband_rate_bytes_per_second
        expr: |-
          (infiniband_port_lanes * 14e9 / 8
            and on (job, instance, device, port) infiniband_port_info{speed="FDR"})
          or (infiniband_port_rate_bytes_per_second * 10 / 8
            and on (job, instance, device, port) infiniband_port_info{speed=~"[SDQ]DR"})
          or infiniband_port_rate_bytes_per_second * 1
      - record: node_infiniband_port_data_received_bytes_total
        expr: infiniband_port_receive_bytes_total
      - record: node_infiniband_port_data_transmitted_bytes_total
        expr: infiniband_port_transmit_bytes_total
      - record: node_infiniband_port_packets_received_total
        expr: infiniband_port_receive_packets_total
      - record: node_infiniband_port_packets_transmitted_total
        expr: infiniband_port_transmit_packets_total
      - record: node_infiniband_unicast_packets_received_total
        expr: infiniband_port_unicast_receive_packets_total
      - record: node_infiniband_unicast_packets_transmitted_total
        expr: infiniband_port_unicast_transmit_packets_total
      - record: node_infiniband_multicast_packets_received_total
        expr: infiniband_port_multicast_receive_packets_total
      - record: node_infiniband_multicast_packets_transmitted_total
        expr: infiniband_port_multicast_transmit_packets_total
      - record: node_infiniband_symbol_error_total
        expr: infiniband_port_symbol_errors_total
      - record: node_infiniband_link_error_recovery_total
        expr: infiniband_port_link_error_recoveries_total
      - record: node_infiniband_link_downed_total
        expr: infiniband_port_link_downed_total
      - record: node_infiniband_port_errors_received_total
        expr: infiniband_port_receive_errors_total
      - record: node_infiniband_port_receive_remote_physical_errors_total
        expr: infiniband_port_receive_remote_physical_errors_total
      - record: node_infiniband_port_receive_switch_relay_errors_total
        expr: infiniband_port_receive_switch_relay_errors_total
      - record: node_infiniband_port_discards_received_total
        expr: infiniband_port_receive_discards_total
      - record: node_infiniband_port_discards_transmitted_total
        expr: infiniband_port_transmit_discards_total
      - record: node_infiniband_port_constraint_errors_received_total
        expr: infiniband_port_receive_constraint_errors_total
      - record: node_infiniband_port_constraint_errors_transmitted_total
        expr: infiniband_port_transmit_constraint_errors_total
      - record: node_infiniband_local_link_integrity_errors_total
        expr: infiniband_port_local_link_integrity_errors_total
      - record: node_infiniband_excessive_buffer_overrun_errors_total
        expr: infiniband_port_excessive_buffer_overrun_errors_total
      - record: node_infiniband_vl15_dropped_total
        expr: infiniband_port_vl15_dropped_total
      - record: node_infiniband_port_transmit_wait_total
        expr: infiniband_port_transmit_wait_ticks_total
      - record: node_infiniband_state_id
        expr: infiniband_port_state
      - record: node_infiniband_physical_state_id
        expr: infiniband_port_physical_state
      # node_exporter has these only for a port with counters_ext/. They are recorded for every port,
      # as ibwatch's series do not say which folder they were read from.
      - record: node_infiniband_legacy_data_received_bytes_total
        expr: infiniband_port_receive_bytes_total
      - record: node_infiniband_legacy_data_transmitted_bytes_total
        expr: infiniband_port_transmit_bytes_total
      - record: node_infiniband_legacy_packets_received_total
        expr: infiniband_port_receive_packets_total
      - record: node_infiniband_legacy_packets_transmitted_total
        expr: infiniband_port_transmit_packets_total
      - record: node_infiniband_legacy_unicast_packets_received_total
        expr: infiniband_port_unicast_receive_packets_total
      - record: node_infiniband_legacy_unicast_packets_transmitted_total
        expr: infiniband_port_unicast_transmit_packets_total
      - record: node_infiniband_legacy_multicast_packets_received_total
        expr: infiniband_port_multicast_receive_packets_total
      - record: node_infiniband_legacy_multicast_packets_transmitted_total
        expr: infiniband_port_multicast_transmit_packets_total
