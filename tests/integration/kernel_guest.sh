# shellcheck shell=bash
# Runs in the guest of test_kernel.py. Each scene leaves what ibwatch and the usual tools said in a
# folder of its own under /mnt, and the test judges it.

export IBWATCH_CONFIG_FILE='' IBWATCH_PATH_STATE='' IBWATCH_HOST_MAX_AGE=0s \
    IBWATCH_HOST_TIMEOUT=1m IBWATCH_WEB_LISTEN_ADDRESS=127.0.0.1:10315
as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups --bounding-set -all --no-new-privs)
parameters=/sys/module/canned_hca/parameters
# LID and port of both ends of each cable in the canned subnet.
cabled_ports=("11 1" "12 1" "13 1" "20 1" "20 2" "20 3")

holds() {
    [ "$(cat "/sys/class/$1")" = "$2" ]
}

is_listening() {
    rdma resource show cm_id | grep -q LISTEN
}

# fetch PATH FILE
fetch() {
    busybox wget -q -O "$2" "http://$IBWATCH_WEB_LISTEN_ADDRESS$1"
}

scrape() {
    fetch /metrics "$1"
}

start_daemon() {
    "$@" 2>daemon.log &
    daemon=$!
    wait_for fetch /-/ready /dev/null
}

stop_daemon() {
    kill "$daemon"
    wait "$daemon"
    daemon=
}

# value_of SERIES
value_of() {
    scrape /run/latest
    busybox awk -v series="$1" '$1 == series { print $2 }' /run/latest
}

# has_reached SERIES NUMBER
has_reached() {
    [ "$(value_of "$1")" -ge "$2" ]
}

# wait_for_rise SERIES AMOUNT
wait_for_rise() {
    wait_for has_reached "$1" $(($(value_of "$1") + $2))
}

# The sweep under way does not count, as it began before the call.
wait_for_sweeps() {
    wait_for_rise 'ibwatch_collector_runs_total{collector="fabric"}' $(($1 + 1))
}

# A collector that has found nothing to read pauses before it looks again.
wait_for_host_mads() {
    wait_for has_reached 'ibwatch_collector_available{collector="pma"}' 1
    wait_for has_reached 'ibwatch_collector_available{collector="sm"}' 1
}

# Saves the daemon's scrape, and alerts that are no older than it.
record() {
    scrape "$1"
    wait_for_rise ibwatch_rule_evaluations_total 2
    fetch /api/v1/alerts "$1.alerts"
}

# check NAME FLAG...: what it finds is for the test to judge, so only "unknown" fails.
check() {
    ibwatch check --json "${@:2}" >"$1.alerts" || [ $? -le 2 ]
}

# look NAME FLAG...: saves the same as record, without a daemon.
look() {
    ibwatch dump "${@:2}" >"$1" 2>"$1.log"
    check "$@"
}

# Alerts about the adapter fire at once, so that the test sees any false one.
plug_in() {
    export IBWATCH_ALERTS_HOLD=0s
    busybox insmod /mnt/canned_hca.ko "$@"
}

pull_out() {
    busybox rmmod canned_hca
}

# set_parameter NAME VALUE
set_parameter() {
    echo "$2" >"$parameters/$1"
}

# query_counters LID PORT
query_counters() {
    perfquery "$1" "$2" >"perfquery-$1-$2"
    perfquery -x "$1" "$2" >>"perfquery-$1-$2"
}

has_late_replies() {
    busybox dmesg | grep -q 'late reply'
}

sweep() {
    local name port value=0
    plug_in
    for name in $ERROR_COUNTERS; do
        set_parameter error_counter "20 3 $name $((++value))"
    done
    set_parameter error_counter "11 1 PortRcvErrors 300"
    set_parameter error_counter "13 1 SymbolErrorCounter 4000"

    ibnetdiscover >their-topology
    iblinkinfo --line >their-links
    for port in "${cabled_ports[@]}"; do
        query_counters "${port% *}" "${port#* }"
    done
    ibwatch topology >our-topology
    sminfo >sminfo-before
    look healthy --collector.fabric
    sminfo >sminfo-after

    cat $parameters/calls >requests-before
    cat /sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_errors >port_rcv_errors
    cat $parameters/calls >requests-after
}

# busy_scrape NAME NUMBER: after traffic and errors, with the driver's calls and the files' values.
busy_scrape() {
    set_parameter traffic "$2"
    set_parameter error_counter "11 1 PortRcvErrors $2"
    cat $parameters/calls >"$1.before"
    scrape "$1"
    cat $parameters/calls >"$1.after"
    grep -r . /sys/class/infiniband/mlx5_0/ports/1/{counters,state,phys_state,lid,sm_lid} >"$1.files"
}

few_calls() {
    plug_in
    start_daemon ibwatch --host.interval=1h --sm.interval=1h
    busy_scrape first 1
    busy_scrape steady 2
    set_parameter ignores_queries 1
    busy_scrape ignored 3
    set_parameter ignores_queries 0
    busy_scrape answered 4
    stop_daemon

    start_daemon "${as_nobody[@]}" ibwatch --host.interval=1h
    busy_scrape denied 5
    stop_daemon
}

# registered NAME COMMAND...: saves what the command prints, and the MAD agents that it registers.
registered() {
    echo >/run/tracing/trace
    "${@:2}" >"$1"
    cat /run/tracing/trace >"$1.agents"
}

rare_classes() {
    plug_in
    mkdir /run/tracing
    mount -t tracefs tracefs /run/tracing
    echo 1 >/run/tracing/events/ib_mad/ib_mad_create_agent/enable
    registered host ibwatch dump
    registered partitions ibwatch dump --collector.fabric --collector.partitions
    registered ping ibwatch ping --count 1 node001
    echo 0 >/run/tracing/events/enable
    smpquery pkeys 13 >their-keys
}

moved_pkey() {
    plug_in default_pkey_index=2
    look moved --collector.fabric
    cat $parameters/pkey_violations >violations
    # perfquery always sends with index 0.
    if perfquery -t 20 13 1; then return 1; fi
    cat $parameters/pkey_violations >violations-with-perfquery
}

virtual_function() {
    plug_in virtual_function=1
    set_parameter error_counter "11 1 PortRcvErrors 300"
    if sminfo; then return 1; fi
    query_counters 11 1
    look host
    look fabric --collector.fabric
}

removal() {
    plug_in
    start_daemon ibwatch --collector.fabric --fabric.interval=200ms --mad.timeout=10s
    record before

    # The adapter goes while a request waits for its reply.
    set_parameter pma_delay_ms 60000
    wait_for has_late_replies
    pull_out
    wait_for_sweeps 1
    record gone

    plug_in
    set_parameter error_counter "13 1 PortXmitWait 77"
    wait_for_host_mads
    wait_for_sweeps 1
    record back
    query_counters 13 1
    stop_daemon
}

late_manager() {
    plug_in sm_delay_ms=600
    sminfo >sminfo-late
    look patient --collector.fabric
}

impatience() {
    plug_in sm_delay_ms=600
    check impatient --collector.fabric --mad.timeout=100ms
}

# The sm collector asks the manager once.
hung_manager() {
    plug_in sm_delay_ms=60000
    ibwatch dump >hung
}

late_sma() {
    plug_in sma_delay_ms=300
    look after-300ms --collector.fabric
    set_parameter sma_delay_ms 600
    look after-600ms --collector.fabric
}

late_pma() {
    plug_in pma_delay_ms=300
    look after-300ms --collector.fabric
    set_parameter pma_delay_ms 600
    look after-600ms --collector.fabric
}

has_all_counters() {
    scrape /run/latest
    [ "$(grep -c '^infiniband_fabric_port_symbol_errors_total' /run/latest)" = ${#cabled_ports[@]} ]
}

limited_member() {
    plug_in limited_member=1
    start_daemon ibwatch --collector.fabric --fabric.interval=200ms
    wait_for_sweeps 1
    cat $parameters/pkey_violations >violations-early
    wait_for_sweeps 5
    cat $parameters/pkey_violations >violations-late
    record limited

    set_parameter limited_member 0
    wait_for has_all_counters
    wait_for_sweeps 1
    record full
    stop_daemon
}

# Two bonds of veth pairs, with their far ends and an LACP partner in a namespace.
make_bonds() {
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
}

send_traffic() {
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
    cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts >sent-before
    scrape traffic
    cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts >sent-after
    ethtool -S eth0 >ethtool-statistics
    ethtool -a eth0 >ethtool-pause
    ethtool eth0 >ethtool-link
}

look_from_confinement() {
    # shellcheck disable=SC2016  # for the inner shell
    unshare --net --mount sh -c 'mount -t sysfs sysfs /sys && exec "$@"' - \
        "${as_nobody[@]}" ibwatch dump --host.timeout=1m \
        >container 2>container.log

    # Two ports that claim to be InfiniBand lead to real umad devices, which only root may open.
    for device in rxe0 rxe_pci; do
        mkdir -p "/run/sys/class/infiniband/$device/ports/1/"{gids,counters}
        for file in gids/0 state; do
            path=class/infiniband/$device/ports/1/$file
            cat "/sys/$path" >"/run/sys/$path"
        done
    done
    "${as_nobody[@]}" ibwatch dump --host.timeout=1m --path.sysfs=/run/sys \
        >denied 2>denied.log
}

# Without an RDMA device, the verdict is "unknown" unless an alert is critical.
look_at_bond() {
    ibwatch check --json >"$1.alerts" || [ $? -le 3 ]
}

# The mistakes of a bond that is set up by hand.
careless_bond() {
    ip link add bond9 type bond mode active-backup miimon 0
    for i in 0 1; do
        ip link add "member$i" type veth peer name "peer$i"
        ip link set "peer$i" up
    done
    ip address add 198.51.100.1/24 dev member1
    for i in 0 1; do
        ip link set "member$i" master bond9
    done
    ip link set bond9 up
    wait_for holds net/member1/carrier 1
    ip -brief address show dev member1 >addresses
    look_at_bond address

    ip address del 198.51.100.1/24 dev member1
    ip address add 198.51.100.1/24 dev bond9
    look_at_bond healthy

    ip link set peer0 down
    wait_for holds net/member0/carrier 0
    cat /proc/net/bonding/bond9 >their-view
    look_at_bond stuck
    ip link delete bond9
    ip link delete member0
    ip link delete member1
}

soft_roce() {
    start_daemon "${as_nobody[@]}" ibwatch
    scrape empty
    make_bonds
    ip address add 192.0.2.1/24 dev bond0
    ip link set eth0 up
    rdma link add rxe0 type rxe netdev bond0
    rdma link add rxe_pci type rxe netdev eth0
    wait_for holds net/bond1/bonding/ad_num_ports 2
    wait_for holds net/eth0/carrier 1
    wait_for holds infiniband/rxe0/ports/1/state '4: ACTIVE'
    scrape healthy
    send_traffic

    ip -n switch link set far0 down
    ip -n switch link set far2 down
    wait_for holds net/leg0/bonding_slave/mii_status down
    wait_for holds net/leg2/bonding_slave/mii_status down
    wait_for holds net/bond0/bonding/active_slave leg1
    scrape failed

    rdma link delete rxe0
    rdma link add rxe0 type rxe netdev bond1
    scrape replaced

    look_from_confinement
    stop_daemon
}

clear_stage() {
    if [ -n "${daemon:-}" ]; then
        kill -KILL "$daemon" || true
        wait "$daemon" || true
    fi
    [ ! -e $parameters ] || pull_out
    busybox dmesg -c >kernel.log
}

# A scene ends at its first failing command, and the others still run. It is a job, as bash would
# ignore such commands on the left of "||".
play() {
    local status=0
    mkdir "/mnt/$1"
    (
        cd "/mnt/$1" || exit
        trap clear_stage EXIT
        "$1"
    ) >"/mnt/$1/log" 2>&1 &
    wait $! || status=$?
    echo "$status" >"/mnt/$1/status"
}

# The checkout may be closed to others.
install -D "$PROGRAM" /run/bin/ibwatch
PATH=/run/bin:$PATH
ip link set lo up
busybox dmesg -c >/mnt/boot.log

play sweep
play few_calls
play rare_classes
play moved_pkey
play virtual_function
play removal
play late_manager
play impatience
play hung_manager
play late_sma
play late_pma
play limited_member
play careless_bond
# This comes last, as it leaves its devices behind.
play soft_roce
