"""What the alerts are said to be about, and what the search finds, without a browser."""

import json
from urllib.parse import quote

from fabric_view import lid_of
from rig import PROGRAM, host_flags, run, wait_until
from sample_host import DOWN, write


def ask(daemon, route):
    return json.loads(daemon.request(f"/api/v1/{route}").body)


def faulty_ends(daemon):
    return sorted(link["ends"][-1].get("node") or link["ends"][0]["device"]
                  for link in ask(daemon, "links")["links"] if link["faulty"])


def found(daemon, text):
    return sorted((item["node"], item.get("port"))
                  for item in ask(daemon, f"search?text={quote(text)}")["found"])


def test_a_lid_that_is_given_twice_marks_both_nodes(fabric, watch):
    first = watch(fabric)
    lid = lid_of(first.view(), "node007", 1)
    first.stop()
    fabric.sm.process.kill()
    fabric.sm.process.wait()
    fabric.console(f'Baselid "node009"[1] {lid}')
    watcher = watch(fabric, "--path.state=")
    wait_until(lambda: faulty_ends(watcher) == ["node007 mlx5_0", "node009 mlx5_0"], "both nodes")


def test_a_slow_member_of_a_bond_is_faulty(host, serve):
    adapters = [host.add_adapter(f"mlx5_{number}", link_layer="Ethernet") for number in (0, 1)]
    members = [host.add_netdev(f"eth{number}", adapters[number]) for number in (0, 1)]
    host.add_bond("bond0", members, lacp=True)
    daemon = serve(host, "--alerts.hold=0s")
    assert faulty_ends(daemon) == []
    write(members[0], {"speed": 25000})
    wait_until(lambda: faulty_ends(daemon) == ["mlx5_0"], "the member's port")


def test_a_count_of_ports_is_not_about_the_ethernet_port(host, serve):
    host.add_adapter("mlx5_0")
    write(host.add_adapter("mlx5_1").port(), DOWN)
    write(host.add_adapter("mlx5_2", link_layer="Ethernet").port(), DOWN)
    daemon = serve(host, "--expect.ports=2")
    wait_until(lambda: faulty_ends(daemon) == ["mlx5_1"], "only the InfiniBand port")


def test_top_of_the_host_does_not_wait_for_a_sweep(host):
    write(host.add_adapter("mlx5_0").port(), {"state": "2: INIT"})
    flags = "--scope=host", "--collector.fabric", "--delay=100ms"
    assert "init !" in run(PROGRAM, "top", *host_flags(host), *flags).stdout


def test_the_search_takes_lists_and_keeps_its_limit(fabric, watch):
    watcher = watch(fabric)
    assert found(watcher, "node[001-002],leaf01") == [
        ("leaf01", None), ("node001 mlx5_0", None), ("node002 mlx5_0", None)]
    assert len(found(watcher, "node001.example.org,node005.example.org")) == 2
    assert found(watcher, "*.example.org") == found(watcher, "x" * 255) == []
    assert watcher.request("/api/v1/search?text=" + "x" * 256).status == 400


def test_each_shard_finds_its_own_cables(fabric, watch):
    ports = []
    for shard in range(3):
        watcher = watch(fabric, f"--fabric.shard={shard}/3", "--path.state=")
        own = sorted((end["node"], end["port"]) for link in ask(watcher, "links")["links"]
                     for end in link["ends"] if end["node"] == "leaf02")
        assert found(watcher, "leaf02:*") == own
        assert not own or found(watcher, "leaf02") == [("leaf02", None)]
        ports += [port for _, port in own]
        watcher.stop()
    assert sorted(ports) == list(range(1, 9))
