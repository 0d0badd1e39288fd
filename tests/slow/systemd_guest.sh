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

has_kept_the_job() {
    busybox wget -q -O - 'http://127.0.0.1:10315/api/v1/jobs' | grep -q 4711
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

# The sandbox lets it read a token, reach slurmrestd's unix socket, and keep the job in its journal.
cat >/run/slurmrestd <<'END'
sed '/^\r$/q' >>/mnt/slurm-request
printf 'HTTP/1.0 200 OK\r\n\r\n'
echo '{"nodes": [{"name": "n1", "hostname": "n1", "state": ["ALLOCATED"]}], "jobs": [{"job_id": 4711,
    "job_state": ["RUNNING"], "nodes": "n1", "start_time": 1000000000, "end_time": 0}]}'
END
systemd-run systemd-socket-activate --accept --inetd --listen=/run/slurmrestd.socket sh /run/slurmrestd
wait_for chown ibwatch /run/slurmrestd.socket
echo SLURM_JWT=made.up.token | install -o ibwatch -m 400 /dev/stdin /etc/ibwatch/slurm.token
echo 'jobs = { slurmrestd = "unix:/run/slurmrestd.socket"; token-file = "/etc/ibwatch/slurm.token"; };' \
    >>$settings
systemctl reload ibwatch
wait_for has_kept_the_job
grep -q made.up.token /mnt/slurm-request

# The guide's own commands start a second agent, with a state folder of its own.
echo 'web = { listen-address = ["127.0.0.1:10316"]; }; path = { state = "/var/lib/ibwatch-storage"; };' \
    >/etc/ibwatch/ibwatch-storage.conf
# shellcheck disable=SC2016  # the backticks are Markdown's
sed -n '/^```sh/,/^```$/{/^```/!p}' /usr/share/doc/ibwatch/docs/guides/two-fabrics.md | sh -e
wait_for test -s /var/lib/ibwatch-storage/host.json
systemctl reload ibwatch-storage
systemctl stop ibwatch-storage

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
