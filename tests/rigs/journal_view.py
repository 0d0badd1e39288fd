"""What a journal tells."""

import json

from rig import PROGRAM, run, wait_until


def page(daemon, query=""):
    response = wait_until(lambda: (reply := daemon.request(f"/api/v1/events?{query}")).status != 503
                          and reply, "the journal")
    assert response.status == 200, response.body
    return json.loads(response.body)


def events(daemon, query=""):
    return page(daemon, f"limit=10000&{query}")["events"]


def stored_events(state, *arguments):
    return json.loads(run(PROGRAM, "events", "--json", f"--path.state={state}", *arguments).stdout)[
        "events"]


def lines(listed):
    return [f"{event['kind']}: {event['summary']}" for event in listed]


def await_event(daemon, kind, text="", count=1):
    """Returns the last of that kind that has the text in its summary, once there are so many."""
    def found():
        matches = [event for event in events(daemon, f"kind={kind}") if text in event["summary"]]
        return len(matches) >= count and matches[-1]
    try:
        return wait_until(found, f"the event {kind}: {text}")
    except AssertionError as failure:
        raise AssertionError("\n".join([str(failure), *lines(events(daemon))])) from None
