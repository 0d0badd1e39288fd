# shellcheck shell=bash
# Runs in the guest of test_kernel.py, and leaves scrapes and the kernel's own figures in /mnt.

holds() {
    [ "$(cat "/sys/class/$1")" = "$2" ]
}

scrape() {
    busybox wget -q -O "/mnt/$1" http://127.0.0.1:10315/metrics
}

is_listening() {
    rdma resource show cm_id | grep -q LISTEN
}

export IBWATCH_PATH_STATE=
as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups --bounding-set -all --no-new-privs)
# The checkout may be closed to others.
cp "$PROGRAM" /run/ibwatch
chmod 755 /run/ibwatch

ip link set lo up
"${as_nobody[@]}" /run/ibwatch --config.file= --web.listen-address=127.0.0.1:10315 \
    --host.max-age=0s --host.timeout=1m 2>/mnt/daemon.log &
daemon=$!
wait_for scrape empty

# Two bonds of veth pairs, with their far ends and an LACP partner in a namespace.
lacp=(type bond mode 802.3ad miimon 100 lacp_rate fast)
ip netns add switch
ip link add bond0 type bond mode active-backup miimon 100
ip link add bond1 "${lacp[@]}"
ip -n switch link add partner "${lacp[@]}"
for i in 0 1 2 3; do
    ip link add "leg$i" type veth peer name "far$i" netns switch
    ip link set "leg$i" master "bond$((i / 2))"
done
for i in 0 1; do
    ip -n switch link set "far$i" up
    ip -n switch link set "far$((i + 2))" master partner
    ip link set "bond$i" up
done
ip -n switch link set partner up
ip address add 192.0.2.1/24 dev bond0
ip link set eth0 up
rdma link add rxe0 type rxe netdev bond0
rdma link add rxe_pci type rxe netdev eth0
wait_for holds net/bond1/bonding/ad_num_ports 2
wait_for holds net/eth0/carrier 1
wait_for holds infiniband/rxe0/ports/1/state '4: ACTIVE'
scrape healthy

# The provider is unpacked rather than installed, so libibverbs has to be told of it.
providers=("$TOOLS"/usr/lib/*/libibverbs/librxe-*.so /usr/lib/*/libibverbs/librxe-*.so)
for provider in "${providers[@]}"; do
    [ ! -e "$provider" ] || export RDMAV_DRIVERS=${provider%-rdmav*}
done
rping -s -a 192.0.2.1 -C 100 &
server=$!
wait_for is_listening
rping -c -a 192.0.2.1 -C 100
wait "$server"
cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts >/mnt/sent-before
scrape traffic
cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts >/mnt/sent-after
ethtool -S eth0 >/mnt/ethtool-statistics
ethtool -a eth0 >/mnt/ethtool-pause
ethtool eth0 >/mnt/ethtool-link

ip -n switch link set far0 down
ip -n switch link set far2 down
wait_for holds net/leg0/bonding_slave/mii_status down
wait_for holds net/leg2/bonding_slave/mii_status down
wait_for holds net/bond0/bonding/active_slave leg1
scrape failed

rdma link delete rxe0
rdma link add rxe0 type rxe netdev bond1
scrape replaced

# shellcheck disable=SC2016  # for the inner shell
unshare --net --mount sh -c 'mount -t sysfs sysfs /sys && exec "$@"' - \
    "${as_nobody[@]}" /run/ibwatch dump --config.file= --host.timeout=1m \
    >/mnt/container 2>/mnt/container.log

# Two ports that claim to be InfiniBand lead to real umad devices, which only root may open.
for device in rxe0 rxe_pci; do
    mkdir -p "/run/sys/class/infiniband/$device/ports/1/"{gids,counters}
    for file in gids/0 state; do
        cat "/sys/class/infiniband/$device/ports/1/$file" >"/run/sys/class/infiniband/$device/ports/1/$file"
    done
done
"${as_nobody[@]}" /run/ibwatch dump --config.file= --host.timeout=1m --path.sysfs=/run/sys \
    >/mnt/denied 2>/mnt/denied.log

kill "$daemon"
wait "$daemon"
