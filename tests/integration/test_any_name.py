"""Whatever bytes a name holds, a scrape is valid. The seed is the number in a test's name."""

import os
import random

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as openmetrics

from rig import Metrics, run, tool
from sample_host import write

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "5")))
ADAPTERS = 12
COUNTERS = 6
ONLY_STYLE = 3  # promtool has read it all, but would have named a counter otherwise

# What the formats give a meaning to, and UTF-8 that is good, unprintable, cut off or overlong.
PIECES = [b'"', b"\\", b"\n", b"\r", b"\\n", b'"} 1\n', b"\n# EOF\n", b",", b"=", b" ", b"%s",
          "é\U0001f50c".encode(), "\u2028\x85".encode(), b"\xe2\x82", b"\xc0\x80", b"\xed\xa0\x80",
          b"\xf4\x90\x80\x80"]


def any_bytes(dice):
    return b"".join(dice.choice(PIECES) if dice.random() < 0.5 else bytes([dice.randrange(256)])
                    for _ in range(dice.randint(1, 8)))


def any_file_name(dice, number):
    """The number keeps two names from being the same."""
    return f"n{number}-" + os.fsdecode(any_bytes(dice).translate(None, b"/\0"))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_bytes_in_a_name_give_a_valid_scrape(host, serve, seed):
    dice = random.Random(seed)
    for number in range(ADAPTERS):
        adapter = host.add_adapter(f"hca{number}")
        texts = "node_desc", "fw_ver", "board_id", "hca_type"
        write(adapter.folder, {name: any_bytes(dice) for name in texts})
        write(adapter.folder / "hw_counters",
              {any_file_name(dice, counter): 1 for counter in range(COUNTERS)})
        write(next(adapter.function.glob("hwmon/*")), {"temp1_label": any_bytes(dice)})
        entry = host.sysfs / "class/infiniband" / adapter.name
        entry.rename(entry.with_name(any_file_name(dice, number)))

    daemon = serve(host)
    plain = daemon.scrape()
    judged = run(tool("promtool"), "check", "metrics", input=plain.text, check=False)
    assert judged.returncode in (0, ONLY_STYLE), judged.stderr
    strict = daemon.request(headers={"Accept": "application/openmetrics-text"})
    for metrics in plain, Metrics(strict.body.decode(), openmetrics):
        assert len(metrics.values_of("device", "infiniband_port_state")) == ADAPTERS
        assert sum(len(samples) for name, samples in metrics.samples.items()
                   if name.startswith("infiniband_device_hw_")) == ADAPTERS * COUNTERS
