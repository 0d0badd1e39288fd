# shellcheck shell=bash
# Runs in the guest of test_active_on_a_kernel.py, which judges what is left under /mnt.

export IBWATCH_CONFIG_FILE='' IBWATCH_PATH_STATE='' IBWATCH_HOST_TIMEOUT=1m
as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups --bounding-set -all --no-new-privs)
bandwidth=("$PROGRAM" bandwidth --json --duration 1s)

# record NAME COMMAND...
record() {
    local name=$1 code=0
    shift
    "$@" >"/mnt/$name.json" 2>"/mnt/$name.log" || code=$?
    echo $code >"/mnt/$name.code"
}

is_active() {
    grep -q ACTIVE "/sys/class/infiniband/$1/ports/1/state"
}

is_listening() {
    ss -ltn | grep -q :10480
}

is_writing() {
    rdma resource show qp | grep -q 'type RC'
}

packets_on_the_cable() {
    cat /sys/class/net/eth8/statistics/tx_packets >>/mnt/packets
}

ip link set lo up
ip link add eth8 type veth peer name eth9
for number in 0 1; do
    link=eth$((8 + number))
    echo 1 >/proc/sys/net/ipv4/conf/$link/accept_local
    ip address add 192.0.2.$((number + 1))/24 dev $link
    ip link set $link up
    rdma link add rxe$number type rxe netdev $link
done
wait_for is_active rxe0
wait_for is_active rxe1

packets_on_the_cable
record one-low "${bandwidth[@]}" --min-rate 0.001
record one-high "${bandwidth[@]}" rxe0 --min-rate 100000
packets_on_the_cable
record two-low "${bandwidth[@]}" rxe0 rxe1 --expect.rate 0.001
record two-high "${bandwidth[@]}" rxe0 rxe1 --expect.rate 100000
packets_on_the_cable

# The server sleeps while the client writes, so one processor does for both.
perftest=(ib_write_bw -d rxe0 -x 1 -p 10480 -F -s 1048576 -t 16 -n 64 --report_gbits)
"${perftest[@]}" >/dev/null &
wait_for is_listening
"${perftest[@]}" 127.0.0.1 >/mnt/perftest
wait

chmod 600 /dev/infiniband/uverbs*
record forbidden "${as_nobody[@]}" "${bandwidth[@]}" rxe0
chmod 666 /dev/infiniband/uverbs*
record memlock prlimit --memlock=65536 "${as_nobody[@]}" "${bandwidth[@]}" rxe0
record unprivileged prlimit --memlock=8388608 "${as_nobody[@]}" "${bandwidth[@]}" rxe0 --min-rate 0.001

# A stopped test looks to its parent as a hung adapter does.
record hung "${bandwidth[@]}" rxe0 --duration 10s &
wait_for is_writing
kill -STOP "$(rdma resource show qp | sed -n 's/.*type RC.* pid \([0-9]*\).*/\1/p' | head -1)"
wait
rdma resource show qp >/mnt/queue-pairs

# An Active port on another network.
ip link add eth6 type veth peer name eth7
ip address add 198.51.100.1/24 dev eth6
ip link set eth6 up
ip link set eth7 up
rdma link add rxe2 type rxe netdev eth6
wait_for is_active rxe2
record apart "${bandwidth[@]}" rxe0 rxe2 --min-rate 0.001

busybox insmod /mnt/canned_hca.ko
wait_for is_active mlx5_0
record ping "$PROGRAM" ping --json --count 2 'node00[1-2]'
