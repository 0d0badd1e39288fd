# Throughput, utilisation and error ratio of every port, over five minutes.
# On a host, a virtual function's traffic is under its own device, and not under its card's.
# On a fabric each rule adds a series for each link end.
groups:
  - name: ibwatch-host-rates
    rules:
      - record: port:infiniband_port_receive_bytes:rate5m
        expr: rate(infiniband_port_receive_bytes_total[5m])
      - record: port:infiniband_port_transmit_bytes:rate5m
        expr: rate(infiniband_port_transmit_bytes_total[5m])
      - record: port:infiniband_port_receive_utilisation:ratio_rate5m
        expr: port:infiniband_port_receive_bytes:rate5m / infiniband_port_rate_bytes_per_second
      - record: port:infiniband_port_transmit_utilisation:ratio_rate5m
        expr: port:infiniband_port_transmit_bytes:rate5m / infiniband_port_rate_bytes_per_second
      # Damaged packets are not among those received. An idle port has no ratio.
      - record: port:infiniband_port_receive_errors:ratio_rate5m
        expr: |-
          rate(infiniband_port_receive_errors_total[5m]) / (
            rate(infiniband_port_receive_errors_total[5m])
            + rate(infiniband_port_receive_packets_total[5m]) > 0)

  - name: ibwatch-fabric-rates
    rules:
      - record: port:infiniband_fabric_port_receive_bytes:rate5m
        expr: rate(infiniband_fabric_port_receive_bytes_total[5m])
      - record: port:infiniband_fabric_port_transmit_bytes:rate5m
        expr: rate(infiniband_fabric_port_transmit_bytes_total[5m])
      - record: port:infiniband_fabric_port_receive_utilisation:ratio_rate5m
        expr: |-
          port:infiniband_fabric_port_receive_bytes:rate5m
          / infiniband_fabric_port_rate_bytes_per_second
      - record: port:infiniband_fabric_port_transmit_utilisation:ratio_rate5m
        expr: |-
          port:infiniband_fabric_port_transmit_bytes:rate5m
          / infiniband_fabric_port_rate_bytes_per_second
      - record: port:infiniband_fabric_port_receive_errors:ratio_rate5m
        expr: |-
          rate(infiniband_fabric_port_receive_errors_total[5m]) / (
            rate(infiniband_fabric_port_receive_errors_total[5m])
            + rate(infiniband_fabric_port_receive_packets_total[5m]) > 0)
