"""Faults of ibwatch itself."""

from .register import scenario


@scenario
def collector_failing(w):
    w.add("ibwatch_collector_", {"collector": "pma"}, success=1, available=0)
    w.collectors["pcie"].set(success=0)
    w.quiet_for(5)
    w.after(1, "warning CollectorFailing: ibwatch on node001 cannot read the data of its "
               "pcie collector")
    w.collectors["pcie"].set(success=1)
    w.after(1)


@scenario
def a_failing_collector_names_its_cards_unless_our_cable_is_down(w):
    w.collectors["fabric"].set(success=0)
    sweep = w.add("ibwatch_fabric_", {}, own_cable_down=1)
    for card in "mlx5_0", "mlx5_1":
        w.add("ibwatch_collector_part_", {"collector": "fabric", "part": card}, failing=1)
    w.quiet_for(7)
    sweep.set(own_cable_down=None)
    w.after(6, "warning CollectorFailing: ibwatch on node001 cannot read the data of its "
               "fabric collector on mlx5_0, mlx5_1")


@scenario
def limited_member(w):
    port = w.add("ibwatch_fabric_limited_member_", w.port.end.key, ignoring_nodes=0)
    w.quiet_for(3)
    port.set(ignoring_nodes=126)
    w.after(2, "warning LimitedMember: node001 mlx5_0 port 1 is a limited member of the default "
               "partition, so 126 of the fabric's nodes give it no counters")
    w.things.remove(port)
    w.after(1)


@scenario
def state_file_unusable(w):
    file = w.add("ibwatch_state_", {"file": "fabric.json"}, stored=0)
    w.quiet_for(3)
    file.set(lost=1, unwritable=1)
    words = "warning StateFileUnusable: ibwatch on node001 cannot {} its state file fabric.json"
    w.after(2, words.format("read"))
    file.set(lost=None)
    w.after(2, words.format("write"))
    file.set(stored=1, unwritable=None)
    w.after(1)


@scenario
def a_disk_that_fails_gives_the_journal_no_second_alert(w):
    journal, alerts, host = (w.add("ibwatch_state_", {"file": name}, stored=0)
                             for name in ("journal.db", "alerts.json", "host.json"))
    words = "warning StateFileUnusable: ibwatch on node001 cannot write its state file "
    for failing, named in ((journal, alerts), "journal.db"), ((journal, host), "host.json"):
        for file in failing:
            file.set(unwritable=1)
        w.after(3, words + named)
        for file in failing:
            file.set(unwritable=None)
        w.after(1)


@scenario
def topology_file_mismatch(w):
    file = w.add("ibwatch_fabric_topology_file_", {"file": "/etc/other.topo"}, foreign=1)
    w.quiet_for(1)
    w.after(1, "warning TopologyFileMismatch: the topology file /etc/other.topo on node001 "
               "describes another fabric")
    w.things.remove(file)
    w.after(1)


@scenario
def plan_with_unmatched_cables(w):
    plan = w.add("ibwatch_fabric_plan_", {"file": "/etc/plan.csv"}, unmatched_cables=3)
    w.quiet_for(1)
    w.after(1, "warning TopologyFileMismatch: the fabric lacks 3 of the cables in the plan "
               "/etc/plan.csv, or their names are ambiguous")
    w.things.remove(plan)
    w.after(1)


@scenario
def exporter_down(w):
    """The job's name does not give it away, and the host stays down for over an hour."""
    def target(instance):
        return w.add("", {"job": "hosts"}, instance=instance, up=1)
    ours, other = target("node009:10315"), target("node009:9100")
    build = w.add("ibwatch_build_", {"job": "hosts"}, {}, instance=ours.instance)
    other.set(up=0)
    w.quiet_for(7)
    ours.set(up=0)
    build.info = None
    w.after(70, ("warning ExporterDown: ibwatch on node009 cannot be scraped",
                 {"job": "hosts", "instance": ours.instance}))
    ours.set(up=1)
    w.after(1)
