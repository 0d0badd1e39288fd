"""A collector that fails names the device."""

import os

FAILING = "ibwatch_collector_part_failing"


def test_only_the_device_that_does_not_answer_is_named(host, serve, started):
    state = host.add_adapter("mlx5_0").port() / "state"
    host.add_adapter("mlx5_1")
    state.unlink()
    os.mkfifo(state)
    daemon = serve(host, "--host.timeout=100ms")
    daemon.scrape_until(lambda m: m.values_of("part", FAILING, collector="ports") == {"mlx5_0"},
                        "the device to be named")
    # A pipe cannot be opened for reading until it has a writer.
    started(open(state, "r+b", buffering=0))
    daemon.scrape_until(lambda m: not m.find(FAILING), "the device to answer")
