"""What each alert must say and when, whether the agent or Prometheus evaluates it.

Each has a near miss, then fires, then resolves. Prometheus sees a counter move a minute later.
"""

from . import agent, counters, fabric, hosts, links, partitions, phy, routes, stalls
from .register import SCENARIOS

__all__ = ["SCENARIOS", "agent", "counters", "fabric", "hosts", "links", "partitions", "phy",
           "routes", "stalls"]
