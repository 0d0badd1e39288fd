"""Makes ports of a SimulatedFabric wait all the time."""

import contextlib
import threading
import time

QUANTUM = 0xd2f0
LINK_BYTES = 250e6  # a second at 1X SDR, where a 32-bit counter holds over two minutes of waiting
TICK_BYTES = 8


def slowed(fabric):
    """Gives the switches a known tick, and every link the lowest rate."""
    for node in fabric.nodes.values():
        if node.is_switch:
            node.device_id = QUANTUM
        node.links = {port: (*link[:2], "1xSDR") for port, link in node.links.items()}
    return fabric


@contextlib.contextmanager
def stalling(simulator, ports):
    """Takes (node, port) pairs. The block must leave the simulator's console alone. A sweep may
    miss a step of the counters, so the block waits for what it expects."""
    started, done = time.monotonic(), threading.Event()

    def keep_planting():
        while not done.wait(0.03):
            ticks = int((time.monotonic() - started) * LINK_BYTES / TICK_BYTES)
            simulator.console(*(
                f'PerformanceSet "{node}"[{port}] PortCounters.PortXmitWait={ticks}'
                for node, port in ports))
    planter = threading.Thread(target=keep_planting)
    planter.start()
    try:
        yield
    finally:
        done.set()
        planter.join()
