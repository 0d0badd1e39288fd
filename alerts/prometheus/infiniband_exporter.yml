# Optional: the fabric's series under the names of treydock's infiniband_exporter, so that existing
# dashboards keep working. Stop that exporter first. docs/guides/moving-over.md lists the differences.
groups:
  - name: ibwatch-as-infiniband-exporter
    rules:
      # The series named ibwatch:* only serve the rules below, and may change.

      # Each port that has a link, with the kind of its node in the old exporter's words. A node's
      # info may come from another shard than its ports.
      - record: ibwatch:linked_port:info
        expr: |-
          clamp_max(infiniband_fabric_port_state > 1, 1)
          * on (job, instance, guid, port) group_left (lid, port_guid, peer_guid, peer_port)
            infiniband_fabric_port_info
          * on (guid) group_left (type) max by (guid, type) (
            label_replace(infiniband_fabric_node_info{kind="switch"}, "type", "SW", "", "")
            or label_replace(infiniband_fabric_node_info{kind="adapter"}, "type", "CA", "", ""))
      # The same ports as their far ends see them. The old exporter calls an adapter by its port GUID.
      - record: ibwatch:far_end:info
        expr: |-
          label_replace(label_replace(label_replace(label_replace(label_replace(label_replace(
          label_replace(label_replace(ibwatch:linked_port:info,
            "peer_guid", "$1", "guid", "(.+)"), "peer_port", "$1", "port", "(.+)"),
            "uplink_guid", "$1", "guid", "(.+)"), "uplink_guid", "$1", "port_guid", "(.+)"),
            "uplink", "$1", "node", "(.+)"), "uplink_port", "$1", "port", "(.+)"),
            "uplink_lid", "$1", "lid", "(.+)"), "uplink_type", "$1", "type", "(.+)")
      - record: ibwatch:cabled_port:info
        expr: |-
          max without (lid, peer_guid, peer_port) (
            ibwatch:linked_port:info * on (job, instance, peer_guid, peer_port)
            group_left (uplink, uplink_guid, uplink_lid, uplink_port, uplink_type) ibwatch:far_end:info)

      - record: infiniband_switch_info
        expr: |-
          max without (node, port, port_guid, peer_guid, peer_port, type) (
            label_replace(ibwatch:linked_port:info{type="SW"}, "switch", "$1", "node", "(.+)"))
      - record: infiniband_switch_uplink_info
        expr: |-
          max without (node, port_guid, type) (
            label_replace(ibwatch:cabled_port:info{type="SW"}, "switch", "$1", "node", "(.+)"))
      - record: infiniband_switch_port_rate_bytes_per_second
        expr: |-
          max without (node) (infiniband_fabric_port_rate_bytes_per_second
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_data_bytes_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_bytes_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_transmit_data_bytes_total
        expr: |-
          max without (node) (infiniband_fabric_port_transmit_bytes_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_transmit_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_transmit_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_unicast_receive_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_unicast_receive_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_unicast_transmit_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_unicast_transmit_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_multicast_receive_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_multicast_receive_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_multicast_transmit_packets_total
        expr: |-
          max without (node) (infiniband_fabric_port_multicast_transmit_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_symbol_error_total
        expr: |-
          max without (node) (infiniband_fabric_port_symbol_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_link_error_recovery_total
        expr: |-
          max without (node) (infiniband_fabric_port_link_error_recoveries_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_link_downed_total
        expr: |-
          max without (node) (infiniband_fabric_port_link_downed_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_remote_physical_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_remote_physical_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_switch_relay_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_switch_relay_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_transmit_discards_total
        expr: |-
          max without (node) (infiniband_fabric_port_transmit_discards_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_transmit_constraint_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_transmit_constraint_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_receive_constraint_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_constraint_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_local_link_integrity_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_local_link_integrity_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_excessive_buffer_overrun_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_excessive_buffer_overrun_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_vl15_dropped_total
        expr: |-
          max without (node) (infiniband_fabric_port_vl15_dropped_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_qp1_dropped_total
        expr: |-
          max without (node) (infiniband_fabric_port_qp1_dropped_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_transmit_wait_total
        expr: |-
          max without (node) (infiniband_fabric_port_transmit_wait_ticks_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_local_physical_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_local_physical_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_malformed_packet_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_malformed_packets_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_buffer_overrun_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_buffer_overruns_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_dli_mapping_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_dlid_mapping_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_vl_mapping_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_vl_mapping_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})
      - record: infiniband_switch_port_looping_errors_total
        expr: |-
          max without (node) (infiniband_fabric_port_receive_looping_errors_total
            and on (job, instance, guid, port) ibwatch:linked_port:info{type="SW"})

      - record: infiniband_hca_info
        expr: |-
          max without (node, port, port_guid, peer_guid, peer_port, type) (label_replace(
            label_replace(ibwatch:linked_port:info{type="CA"}, "hca", "$1", "node", "(.+)"),
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_uplink_info
        expr: |-
          max without (node, port_guid, type) (label_replace(
            label_replace(ibwatch:cabled_port:info{type="CA"}, "hca", "$1", "node", "(.+)"),
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_rate_bytes_per_second
        expr: |-
          max without (node, port, port_guid) (label_replace(
            infiniband_fabric_port_rate_bytes_per_second
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_data_bytes_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_bytes_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_transmit_data_bytes_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_transmit_bytes_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_transmit_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_transmit_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_unicast_receive_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_unicast_receive_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_unicast_transmit_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_unicast_transmit_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_multicast_receive_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_multicast_receive_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_multicast_transmit_packets_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_multicast_transmit_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_symbol_error_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_symbol_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_link_error_recovery_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_link_error_recoveries_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_link_downed_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_link_downed_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_remote_physical_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_remote_physical_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_switch_relay_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_switch_relay_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_transmit_discards_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_transmit_discards_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_transmit_constraint_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_transmit_constraint_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_receive_constraint_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_constraint_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_local_link_integrity_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_local_link_integrity_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_excessive_buffer_overrun_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_excessive_buffer_overrun_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_vl15_dropped_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_vl15_dropped_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_qp1_dropped_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_qp1_dropped_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_transmit_wait_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_transmit_wait_ticks_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_local_physical_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_local_physical_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_malformed_packet_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_malformed_packets_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_buffer_overrun_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_buffer_overruns_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_dli_mapping_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_dlid_mapping_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_vl_mapping_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_vl_mapping_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
      - record: infiniband_hca_port_looping_errors_total
        expr: |-
          max without (node, port_guid) (label_replace(
            infiniband_fabric_port_receive_looping_errors_total
            * on (job, instance, guid, port) group_left (port_guid) ibwatch:linked_port:info{type="CA"},
            "guid", "$1", "port_guid", "(.+)"))
