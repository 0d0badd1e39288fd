# shellcheck shell=bash
# Runs in the guest of driver.py, and saves the driver's calls before and after each case's scrapes.

export IBWATCH_CONFIG_FILE='' IBWATCH_PATH_STATE=''
address=127.0.0.1:10315
parameters=/sys/module/canned_hca/parameters
as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
# Every scrape reads the host, as one does that comes after the usual 15 s.
ibwatch=(/run/ibwatch "--web.listen-address=$address" --host.max-age=0s)

# The port is in use, so that no reader gains from counters that stand still.
scrape() {
    echo "$((++traffic))" >$parameters/traffic
    echo "11 1 PortXmitWait $traffic" >$parameters/error_counter
    busybox wget -q -O /run/scrape "http://$address/metrics" &&
        grep -qE '^(node_infiniband_port_data_received|infiniband_port_receive)_bytes' /run/scrape
}

# measure NAME COMMAND...
measure() {
    "${@:2}" &
    wait_for scrape
    scrape
    cat $parameters/calls >"/mnt/$1.before"
    for _ in $(seq "$SCRAPES"); do scrape; done
    cat $parameters/calls >"/mnt/$1.after"
    kill $!
    wait $! || true
}

install "$PROGRAM" /run/ibwatch
ip link set lo up
busybox insmod /mnt/canned_hca.ko
measure peer "$PEER" "--web.listen-address=$address" --collector.disable-defaults \
    --collector.infiniband
measure umad "${ibwatch[@]}"
measure denied "${as_nobody[@]}" "${ibwatch[@]}"
busybox rmmod canned_hca
busybox insmod /mnt/canned_hca.ko counts_own_traffic=1
measure differing "${ibwatch[@]}"
