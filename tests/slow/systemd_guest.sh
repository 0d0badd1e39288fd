# shellcheck shell=bash
# Runs under systemd in the guest of test_systemd.py. Any command that fails fails the test.

unit() {
    systemctl show --value --property "$1" ibwatch
}

is() {
    [ "$(unit "$1")" = "$2" ]
}

is_not() {
    ! is "$@"
}

has_logged() {
    journalctl --unit ibwatch | grep -q "$1"
}

scrape() {
    busybox wget -q -O "/mnt/$1" http://127.0.0.1:10315/metrics
}

walk() {
    snmpbulkwalk -v2c -c test 127.0.0.1 .1.3.6.1.4.1.8072.9999.9999.4391 >/mnt/walk &&
        grep -q rxe0 /mnt/walk
}

trap 'journalctl --unit ibwatch --output json >/mnt/journal; journalctl --unit ibwatch' EXIT
settings=/etc/ibwatch/ibwatch.conf

# Installing opened no port and granted no access.
is ActiveState inactive
[ ! -e /etc/udev/rules.d/70-ibwatch-umad.rules ]
id -nG ibwatch | grep -qw ibwatch-umad
udevadm settle
link=$(basename /sys/class/net/e*)
ip link set "$link" name eth0
ip link set eth0 up
rdma link add rxe0 type rxe netdev eth0
wait_for grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state

# Starting returns only when it serves, so the scrape needs no second try.
cat >$settings <<END
web = { listen-address = ["127.0.0.1:10315"]; };
host = { timeout = "1m"; };
snmp = { agentx = "/var/agentx/master"; };
END
systemctl enable --now ibwatch
scrape metrics
pid=$(unit MainPID)
cat "/proc/$pid/status" >/mnt/process
grep -qE '^\S+ / \S+ ro,' "/proc/$pid/mounts"
wait_for test -s /var/lib/ibwatch/host.json

# The shipped fragment lets it reach snmpd from the sandbox.
echo 'rocommunity test 127.0.0.1 -V ibwatch' | cat /usr/share/ibwatch/snmp/snmpd.conf - >/tmp/snmpd.conf
snmpd -C -c /tmp/snmpd.conf udp:127.0.0.1:161
wait_for walk

# What root accepts, the daemon's own user can still read and replace.
ibwatch accept
[ -z "$(find /var/lib/ibwatch ! -user ibwatch)" ]

systemctl reload ibwatch
wait_for has_logged reloaded
cp $settings /tmp/good
echo 'no-such-setting = 1;' >>$settings
if systemctl reload ibwatch; then exit 1; fi
is MainPID "$pid"
is ActiveState active
cp /tmp/good $settings

# MADs leave the sandbox with the udev rule, and only with it.
busybox insmod /mnt/canned_hca.ko
udevadm settle
sminfo -C mlx5_0 >/mnt/sminfo
systemctl restart ibwatch
scrape without-rule
cp /usr/share/ibwatch/70-ibwatch-umad.rules /etc/udev/rules.d/
udevadm control --reload
udevadm trigger --settle --subsystem-match=infiniband_mad
systemctl restart ibwatch
scrape with-rule

# It feeds the watchdog, and is replaced when it stops doing so.
mkdir /etc/systemd/system/ibwatch.service.d
printf '[Service]\nWatchdogSec=10\nTimeoutAbortSec=1\nRestartSec=0\n' \
    >/etc/systemd/system/ibwatch.service.d/impatient.conf
systemctl daemon-reload
systemctl restart ibwatch
wait_for is_not WatchdogTimestampMonotonic "$(unit WatchdogTimestampMonotonic)"
kill -STOP "$(unit MainPID)"
wait_for is NRestarts 1
wait_for is ActiveState active
has_logged 'Watchdog timeout'

systemctl stop ibwatch
is Result success
