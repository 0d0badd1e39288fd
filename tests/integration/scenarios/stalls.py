"""Hosts that take packets slowly."""

from .register import scenario


def slow(w):
    return ("warning SlowReceiver: node002 mlx5_0 takes packets slowly and holds up traffic on "
            f"{w.cable.name}; check the adapter's PCIe link")


def stall(w, stalled, sending, kind="slow_receiver"):
    """Returns the root, which is the switch's port on the host's cable."""
    port = w.cable.ends[0]
    port.set(stalled_ratio=stalled)
    return w.add("infiniband_fabric_congestion_root_", port.key, {"kind": kind}, victims=3,
                 sending_ratio=sending)


def ease(w, root, stalled=0):
    w.things.remove(root)
    w.cable.ends[0].set(stalled_ratio=stalled)


@scenario
def slow_receiver(w):
    for near_miss in (0, 0.99, "full_link"), (0.79, 0.2), (0.49, 0.01), (1, 0, "deadlock"):
        root = stall(w, *near_miss)
        w.quiet_for(4)
        ease(w, root)
    root = stall(w, 0.9, 0.1)
    w.quiet_for(2)
    ease(w, root)
    w.quiet_for(1)
    root = stall(w, 0.8, 0.2)
    w.quiet_for(2)
    w.after(1, slow(w))
    ease(w, root, stalled=None)
    w.after(5, slow(w))
    w.cable.ends[0].set(stalled_ratio=0)
    w.after(1)


@scenario
def slow_receiver_that_makes_the_switch_drop_packets(w):
    root = stall(w, 0.99, 0.01)
    w.cable.ends[0].add(transmit_discards=500)
    w.quiet_for(2)
    w.after(1, slow(w))
    ease(w, root)
    w.after(5, slow(w))
    w.after(12)
