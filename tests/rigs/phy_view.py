"""What a daemon with the phy collector shows."""

import json

from fabric_view import View
from rig import wait_until

FAST = ("--collector.phy", "--phy.interval=200ms")


def phy_view(daemon):
    return View(daemon.request("/metrics?collect[]=phy").body.decode())


def until(daemon, condition, what="the phy collector"):
    return wait_until(lambda: (view := phy_view(daemon)) and condition(view) and view, what)


def wait_for_rounds(daemon, more=0):
    """Waits for the first round, or for so many whole rounds that begin after this call."""
    def rounds(view):
        return view.get("ibwatch_collector_runs_total")
    wanted = rounds(phy_view(daemon)) + more + 1 if more else 1
    return until(daemon, lambda view: rounds(view) >= wanted, "a round of the phy collector")


def inventory(daemon, query=""):
    response = daemon.request("/api/v1/inventory" + query)
    assert response.status == 200, response.body
    return json.loads(response.body)
