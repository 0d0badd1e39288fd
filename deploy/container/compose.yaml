# ibwatch, Prometheus, Alertmanager and Grafana on one host. docs/container.md says how to start it.
name: ibwatch

x-confined: &confined
  # ibwatch needs the host's network to ask Ethernet drivers, and to open umad where RDMA devices
  # belong to one namespace. The others join it to reach it on loopback. So `ports` has no effect:
  # each server's own listening address decides who can reach it.
  network_mode: host
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  ibwatch:
    <<: *confined
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    # Variables, not flags, so that the health check sees them too.
    environment:
      IBWATCH_WEB_LISTEN_ADDRESS: 127.0.0.1:10315
      IBWATCH_PATH_SYSFS: /host/sys
      # These two need umad, which compose.fabric.yaml grants.
      IBWATCH_COLLECTOR_PMA: "false"
      IBWATCH_COLLECTOR_SM: "false"
    volumes:
      # All of it, as class/infiniband holds only links into devices/.
      - ${HOST_SYSFS:-/sys}:/host/sys:ro
      - ibwatch:/var/lib/ibwatch

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../alerts/prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *confined
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=127.0.0.1:9093
      # Or it would listen for peers on every address.
      - --cluster.listen-address=
    volumes:
      - ../../alerts/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - ../../alerts/alertmanager.tmpl:/etc/alertmanager/alertmanager.tmpl:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *confined
    image: grafana/grafana:13.2.3
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose one for the user admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # On a read-only root, an update of the bundled Prometheus plugin stops it and then fails.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
    tmpfs: [/tmp]
    volumes:
      - ../../dashboards/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../../dashboards/json:/var/lib/grafana/dashboards/ibwatch:ro
      - grafana:/var/lib/grafana

volumes:
  ibwatch:
  prometheus:
  alertmanager:
  grafana:
