# OPT-IN: gives ibwatch umad access, and has it watch the whole fabric.
#   docker compose -f compose.yaml -f compose.fabric.yaml up -d
# Whoever has that access can reconfigure a fabric that has no M_Key. The host needs the module
# ib_umad, and the rule in deploy/udev/ that opens the devices to the group ibwatch-umad.
services:
  ibwatch:
    # By number, as the image does not know the host's groups.
    group_add: ["${UMAD_GID:?the number of the group ibwatch-umad on the host}"]
    # A line for each umad device of the host. The whole folder would bring uverbs and issm along.
    devices:
      - /dev/infiniband/umad0:/dev/infiniband/umad0:rw
    environment:
      IBWATCH_COLLECTOR_PMA: "true"
      IBWATCH_COLLECTOR_SM: "true"
      IBWATCH_COLLECTOR_FABRIC: "true"
      # Set this to "true" to read the fabric's cables, bit errors, fans and power supplies.
      IBWATCH_COLLECTOR_PHY: "false"
