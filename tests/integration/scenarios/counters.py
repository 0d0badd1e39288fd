"""Errors, flaps and congestion."""

from .register import on_port_and_cable, scenario


@on_port_and_cable
def symbol_errors(w, link):
    """At 4X HDR, 1e-12 is 765 an hour, and 1e-14 is less than the minimum of 10."""
    def saying(severity, count):
        return f"{severity} SymbolErrors: {link.name} had {count} symbol errors in the last 1h"
    link.end.add(symbol_errors=9)
    w.quiet_for(3)
    link.end.add(symbol_errors=1)
    w.after(2, saying("warning", 10))
    link.end.add(symbol_errors=754)
    w.after(2, saying("warning", 764))
    link.end.add(symbol_errors=2)
    w.after(2, saying("critical", 766))
    w.after(50, saying("critical", 766))
    w.after(14)


@scenario
def the_budget_scales_with_the_rate(w):
    """144 an hour are 1e-12 at 4X QDR; 30.6 are 1e-14 at 4X XDR."""
    for link, speed, rate in (w.cable, "QDR", 4e9), (w.uplink, "XDR", 100e9):
        link.set({"speed": speed}, rate_bytes_per_second=rate, expected_rate_bytes_per_second=rate)
    w.cable.end.add(symbol_errors=143)
    w.uplink.end.add(symbol_errors=30)
    w.after(2, f"warning SymbolErrors: {w.cable.name} had 143 symbol errors in the last 1h")
    w.cable.end.add(symbol_errors=2)
    w.cable.ends[0].add(symbol_errors=20)
    w.uplink.end.add(symbol_errors=1)
    w.after(2, f"critical SymbolErrors: {w.cable.name} had 145 symbol errors in the last 1h",
            f"warning SymbolErrors: {w.uplink.name} had 31 symbol errors in the last 1h")


@on_port_and_cable
def old_counts_clears_and_reboots_raise_nothing(w, link):
    w.flags = ["--alerts.disable=LinkDropped"]
    w.start_over()
    link.end.add(symbol_errors=5000, receive_errors=900, link_downed=40, transmit_discards=7000)
    w.quiet_for(4)
    link.end.set(symbol_errors_total=20, receive_errors_total=0, link_downed_total=0)
    w.quiet_for(4)
    link.down()
    link.end.add(link_downed=1, transmit_discards=500)
    w.quiet_for(1)
    link.up()
    link.end.add(symbol_errors=3000, link_error_recoveries=2)
    w.quiet_for(1)
    link.end.add(symbol_errors=100)
    w.quiet_for(5)
    link.end.add(link_downed=1, symbol_errors=3000)
    w.quiet_for(5)


@on_port_and_cable
def errors_count_across_a_missed_reading_but_not_into_a_wider_counter(w, link):
    w.start_over()
    w.flags = ["--alerts.disable=CounterSaturated"]
    link.end.set(receive_errors_total=65535)
    flag = w.add(link.end.prefix, {**link.end.key, "counter": "receive_errors"},
                 counter_saturated=1)
    w.quiet_for(5)
    flag.set(counter_saturated=None)
    link.end.set(symbol_errors_total=None, receive_errors_total=900_000)
    w.quiet_for(1)
    link.end.set(symbol_errors_total=500)
    errors = f"warning SymbolErrors: {link.name} had 500 symbol errors in the last 1h"
    w.after(5, errors)
    link.down()
    w.after(1, errors)


@scenario
def errors_between_two_resets(w):
    """The counter itself is the same in each reading."""
    w.start_over()
    w.cable.end.set(symbol_errors_total=55000)
    total = w.add("infiniband_fabric_port_counter_",
                  {**w.cable.end.key, "counter": "symbol_errors"}, accumulated_total=55000)
    w.quiet_for(5)
    for _ in range(2):
        total.add(accumulated=55000)
        w.wait(1)
    w.after(2, f"critical SymbolErrors: {w.cable.name} had 110000 symbol errors in the last 1h")


@on_port_and_cable
def link_errors(w, link):
    link.end.add(receive_errors=9)
    w.quiet_for(3)
    link.end.add(local_link_integrity_errors=1)
    w.after(2, f"warning LinkErrors: {link.name} had recoveries, integrity errors or overruns: "
               "1 in the last 15m")
    link.end.add(receive_errors=1)
    w.after(2, f"warning LinkErrors: {link.name} had 10 receive or uncorrectable FEC errors in "
               "the last 15m")
    w.after(15)


@scenario
def a_secondary_port_is_not_judged(w):
    w.port.set(secondary=1, state=2, lanes=1, rate_bytes_per_second=6.25e9)
    w.quiet_for(6)
    w.port.set(secondary=None, state=4)
    w.after(3, f"warning LinkDegraded: {w.port.name} runs at 1X HDR (50 Gb/s), "
            "expected 4X HDR (200 Gb/s)")


@scenario
def errors_of_the_second_member_of_a_lag(w):
    first, second = (w.add("infiniband_ethernet_", {**w.port.end.key, "netdev": name},
                           crc_errors_total=count) for name, count in (("ens1", 5), ("ens2", 900)))
    w.quiet_for(3)
    second.add(crc_errors=12)
    alert = (f"warning LinkErrors: {w.port.name} had 12 receive or uncorrectable FEC errors in "
             "the last 15m")
    w.after(2, alert)
    w.things.remove(first)
    w.after(2, alert)


@scenario
def errors_of_an_ethernet_port(w):
    port = w.add("infiniband_ethernet_", {**w.port.end.key, "netdev": "ens3"}, crc_errors_total=5,
                 receive_discards_total=0, fec_corrections_total=0)
    w.port.set({"link_layer": "Ethernet", "speed": "100GbE", "expected_link": "200GbE",
                "peer_guid": "", "peer_node": "", "peer_port": ""})
    w.wait(2)
    port.add(fec_corrections=10 ** 6)
    w.quiet_for(2)
    port.add(crc_errors=12, receive_discards=100)
    w.port.end.add(receive_errors=12)
    w.port.set(rate_bytes_per_second=12.5e9)
    name = "node001 mlx5_0 port 1"
    w.after(2, f"warning Congestion: {name} dropped 100 packets in the last 15m",
            f"warning LinkDegraded: {name} runs at 100 Gb/s, expected 200 Gb/s",
            f"warning LinkErrors: {name} had 12 receive or uncorrectable FEC errors in "
            "the last 15m")


def dropped(link):
    return f"info LinkDropped: {link.name} went down briefly in the last 15m"


@on_port_and_cable
def link_dropped(w, link):
    link.end.add(link_downed=1)
    w.after(2, dropped(link))
    w.after(12, dropped(link))
    w.after(5)


@on_port_and_cable
def an_outage_or_a_restart_is_no_drop(w, link):
    w.flags = ["--alerts.hold=PortNoSubnetManager=1h"]
    link.end.add(link_downed=1)
    link.down()
    w.wait(2)
    link.up()
    w.quiet_for(5)
    link.end.add(link_downed=1)
    link.set(state=2)
    w.wait(3)
    link.up()
    w.quiet_for(5)


@scenario
def a_lag_s_member_that_stays_down_is_no_drop(w):
    first, second = (w.add("infiniband_ethernet_", {**w.port.end.key, "netdev": name},
                           link_downed_total=0, speed_bytes_per_second=25e9)
                     for name in ("ens1", "ens2"))
    w.quiet_for(3)
    second.add(link_downed=1)
    second.set(speed_bytes_per_second=None)
    w.quiet_for(5)
    second.set(speed_bytes_per_second=25e9)
    w.quiet_for(3)
    first.add(link_downed=1)
    w.after(2, dropped(w.port))


@on_port_and_cable
def link_flapping(w, link):
    flapping = (f"warning LinkFlapping: {link.name} is flapping: it went down 3 or more times "
                "within 30m")
    link.end.add(link_downed=2)
    w.after(2, dropped(link))
    w.after(18)
    link.end.add(link_downed=1)
    w.after(2, flapping)
    w.after(11, flapping)
    link.end.add(link_downed=1)
    w.after(14, flapping)
    w.after(5)


@scenario
def flapping_without_a_counter(w):
    for _ in range(3):
        w.wait(2)
        w.cable.down()
        w.wait(1)
        w.cable.up()
    w.after(2, f"warning LinkFlapping: {w.cable.name} is flapping: it went down 3 or more times "
               "within 30m")


@on_port_and_cable
def congestion(w, link):
    link.end.add(transmit_discards=99, transmit_wait_ticks=10 ** 9)
    w.quiet_for(3)
    link.end.add(transmit_discards=1)
    w.after(2, f"warning Congestion: {link.name} dropped 100 packets in the last 15m")
    w.after(15)


@on_port_and_cable
def counter_saturated(w, link):
    def saturate(name, ceiling):
        link.end.set(**{f"{name}_total": ceiling})
        return w.add(link.end.prefix, {**link.end.key, "counter": name}, counter_saturated=1)
    w.start_over()
    link.end.set(symbol_errors_total=None, link_downed_total=None, receive_errors_total=65534)
    saturate("transmit_wait_ticks", 2 ** 32 - 1)
    saturate("receive_constraint_errors", 255)
    w.quiet_for(3)
    flags = saturate("symbol_errors", 65535), saturate("link_downed", 255)
    where = " at node002 mlx5_0 port 1" if link is w.cable else ""
    w.after(2, f"warning CounterSaturated: {link.name} cannot count new errors, as "
               f"counters are full: link_downed{where}, symbol_errors{where}")
    link.end.set(symbol_errors_total=0, link_downed_total=0)
    for flag in flags:
        flag.set(counter_saturated=None)
    w.after(1)
