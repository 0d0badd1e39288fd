"""Cabling plans for made-up fabrics."""

import csv
import io

COLUMNS = "node", "port", "peer_node", "peer_port", "rate"


def cables_of(fabric):
    """Each cable of a sample_fabric.Fabric once, from the node that was added first."""
    return [(node.name, port, peer.name, peer_port, 200)
            for node in fabric.nodes.values()
            for port, (peer, peer_port, _) in sorted(node.links.items())
            if (node.guid, port) < (peer.guid, peer_port)]


def plan_text(rows, header=COLUMNS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()
