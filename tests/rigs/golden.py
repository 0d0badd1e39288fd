"""The files that hold what ibwatch has published."""

import os

from rig import ROOT

GOLDEN = ROOT / "tests/golden"
IS_UPDATING = bool(os.environ.get("UPDATE_GOLDEN"))  # set by tests/golden/update
