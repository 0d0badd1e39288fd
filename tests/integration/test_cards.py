"""Which card an alert names: renamed and dead cards, virtual functions, ConnectX-8's halves."""

import json
import shutil

import pytest

from rig import PROGRAM, dump, host_flags, run, warnings
from sample_host import DOWN, Adapter, link, write


@pytest.fixture
def flags(folder, host):
    return [f"--path.state={folder}/state", "--alerts.labels=instance=here"]


@pytest.fixture
def faults(host, flags):
    def check(*more):
        done = run(PROGRAM, "check", "--json", *host_flags(host), *flags, *more, check=False)
        return warnings(json.loads(done.stdout)["alerts"])
    return check


def name_cards(host, *cards):
    """As the kernel does at boot, in the order of probing."""
    classes = host.sysfs / "class/infiniband"
    shutil.rmtree(classes)
    for number, card in enumerate(cards):
        link(classes / f"mlx5_{number}", card.folder)


def test_a_card_that_fails_at_boot_is_missed_although_its_name_is_taken(host, flags, faults):
    dead, second, third = (host.add_adapter(f"mlx5_{number}") for number in range(3))
    dump(host, *flags)
    name_cards(host, second, third)
    write(third.port(), {"rate": "200 Gb/sec (4X HDR)"})
    slow = "warning LinkDegraded: here mlx5_{} port 1 runs at 4X HDR (200 Gb/s), " \
           "expected 4X NDR (400 Gb/s)"
    for _ in range(2):
        assert faults() == ["critical AdapterMissing: here has no adapter mlx5_0@0001:01:00.0",
                            slow.format(1)]
        missing = dump(host, *flags, "--host.include=mlx5_0").labels("infiniband_device_missing")
        assert missing["guid"] == f"{dead.guid:#018x}"

    write(dead.folder, {"node_guid": "0200:5e10:0000:9900"})  # a spare in the same slot
    name_cards(host, dead, second, third)
    assert faults() == [slow.format(2)]


@pytest.mark.parametrize("heir", ["virtual function", "uncabled card"])
def test_a_dead_card_is_missed_whatever_takes_its_name(host, flags, faults, heir):
    first, _, last = (host.add_adapter(f"mlx5_{number}") for number in range(3))
    if heir == "virtual function":
        link(last.function / "physfn", first.function)
    else:
        write(last.port(), DOWN)
    dump(host, *flags)
    name_cards(host, first, last)
    assert faults() == ["critical AdapterMissing: here has no adapter mlx5_1@0002:01:00.0"]
    run(PROGRAM, "accept", *host_flags(host), *flags, "mlx5_1@0002:01:00.0")
    assert faults() == []


def test_cards_that_swap_names_are_not_missed_even_if_one_is_excluded(host, flags, faults):
    one, other = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    dump(host, *flags)
    name_cards(host, other, one)
    assert faults() == faults("--host.exclude=mlx5_1") == []


def test_a_machine_whose_cards_are_all_new_starts_afresh(host, flags, faults):
    host.add_adapter("mlx5_0")
    dump(host, *flags)
    name_cards(host, host.add_adapter("elsewhere"))
    assert faults() == []


def test_a_card_that_tells_no_state_fails_its_collector(host, faults):
    write(host.add_adapter("mlx5_0").port(), {"state": b"", "phys_state": b""})
    assert faults() == [
        "warning CollectorFailing: ibwatch on here cannot read the data of "
        "its ports collector on mlx5_0"]


def test_a_mute_card_does_not_keep_another_missing(host, flags, serve):
    mute, other = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    daemon = serve(host, *flags, "--alerts.hold=0s", "--alerts.disable=CollectorFailing")
    daemon.scrape()
    write(mute.port(), {"state": b"", "phys_state": b""})
    entry = host.sysfs / "class/infiniband/mlx5_1"
    entry.unlink()
    daemon.expect_alerts("critical AdapterMissing: here has no adapter mlx5_1")
    link(entry, other.folder)
    daemon.expect_alerts()


def test_virtual_functions_neither_count_nor_repeat_their_card_s_fault(host, faults):
    card, dead = host.add_adapter("mlx5_0", "100 Gb/sec (1X NDR)"), host.add_adapter("mlx5_1")
    write(dead.port(), DOWN)
    for number in range(3):
        virtual = host.add_adapter(f"vf{number}", "100 Gb/sec (1X NDR)")
        link(virtual.function / "physfn", card.function)
    write(virtual.port(), {"state": "2: INIT"})

    def named(*flags):
        return [(alert.split()[1], alert.split()[3]) for alert in faults(*flags)]

    assert named("--expect.ports=2") == [("PortDown:", "mlx5_1"), ("LinkDegraded:", "mlx5_0")]
    assert ("PortNoSubnetManager:", "vf2") in named("--expect.ports=vf2")
    assert named("--host.include=vf0", "--expect.ports=1") == [("LinkDegraded:", "vf0")]


def test_the_management_half_of_a_card_is_shown_but_not_judged(host, flags, faults):
    card = host.add_adapter("mlx5_0", "800 Gb/sec (4X XDR)")
    write(card.port(), {"cap_mask": "0x00000400"})
    half = Adapter("smi1", card.guid, card.function, card.folder.with_name("smi1"))
    for plane in range(1, 5):
        write(half.add_port(plane, "200 Gb/sec (1X XDR)"), {"cap_mask": "0x00000000"})
    link(half.folder / "device", card.function)
    link(host.sysfs / "class/infiniband/smi1", half.folder)
    write(card.function, {"current_link_speed": "64.0 GT/s PCIe"})

    metrics = dump(host, *flags)
    assert metrics.labels("infiniband_device_info", device="smi1")["function"] == "management"
    assert len(metrics.find("infiniband_port_secondary", device="smi1")) == 4
    assert metrics.values_of("device", "infiniband_temperature_celsius") == {"mlx5_0"}
    assert faults("--expect.rate=800") == []
    for port in card.port(), *map(half.port, range(1, 5)):
        write(port, DOWN)
    assert faults() == ["critical PortDown: here mlx5_0 port 1 is down"]
