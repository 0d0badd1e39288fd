"""Runs the commands of docs/guides on simulated fabrics, and checks the links of the manual.

tests/golden/update rewrites the output in the guides.
"""

import itertools
import re

import pytest
import yaml

from golden import IS_UPDATING
from guide_site import Site
from rig import ROOT
from servers import Prometheus

GUIDES = ROOT / "docs/guides"

pytestmark = pytest.mark.release_only


# test_messages.py follows the guide that needs a mail server.
@pytest.mark.parametrize("name", [path.name for path in sorted(GUIDES.glob("*.md"))
                                  if "```console" in path.read_text()
                                  and path.name != "slack-or-mail.md"])
def test_a_guide_shows_what_its_commands_print(folder, started, name):
    followed = Site(folder, started).follow((GUIDES / name).read_text())
    if IS_UPDATING:
        (GUIDES / name).write_text(followed)


def test_the_relabelling_keeps_job_and_instance(folder, started, sample, serve):
    guide = (GUIDES / "moving-over.md").read_text()
    (job,) = yaml.safe_load(re.search(r"```yaml\n(scrape_configs:.*?)```", guide, re.S)[1])[
        "scrape_configs"]
    address = serve(sample).address
    job["static_configs"] = [{"targets": [address]}]
    prometheus = started(Prometheus(folder, address, "200ms",
                                    [ROOT / "alerts/prometheus/node_exporter.yml"], **job))
    prometheus.wait_for('node_infiniband_state_id{job="node", instance="127.0.0.1:9100"}')
    # These would collide with the series of node_exporter itself.
    assert not prometheus.query('{job="node", __name__=~"up|scrape_.*|process_.*"}')


def prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them from the headings."""
    found = set(re.findall(r'<a (?:name|id)="(.*?)"', prose(path)))
    for heading in re.findall(r"^#+ (.*)", prose(path), re.M):
        anchor = re.sub(r"\]\(.*?\)|[^\w\- ]", "", heading.lower()).replace(" ", "-")
        repeats = (f"{anchor}-{number}" for number in itertools.count(1))
        found.add(next(name for name in itertools.chain([anchor], repeats) if name not in found))
    return found


def test_every_relative_link_and_anchor_resolves():
    broken = []
    for page in *ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"):
        text = re.sub(r"`[^`]*`", "", prose(page))
        for target in re.findall(r"(?:\]\(|^\[[^]\n]+\]: +)(?!\w+:)([^)\s]+)", text, re.M):
            file, _, anchor = target.partition("#")
            path = page.parent / file if file else page
            if not path.exists() or anchor and anchor not in anchors(path):
                broken.append(f"{page.relative_to(ROOT)}: {target}")
    assert not broken
