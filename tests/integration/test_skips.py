"""CI's rule that a skipped test is a failure."""

import re
import shutil
import sys

import pytest

from rig import ROOT, run
from sample_host import write

pytestmark = pytest.mark.release_only

TESTS = {
    "test_some.py": """import pytest
def test_passes(): pass
@pytest.mark.skipif(True, reason="no kernel")
def test_marked(): pass
@pytest.mark.parametrize("case", [1])
def test_midway(case): pytest.skip("no root")
""",
    "test_whole.py": "import pytest\npytest.importorskip('no_such_module')",
}
SKIPPING = ["test_some.py::test_marked", "test_some.py::test_midway", "test_whole.py"]


def failures(folder, *flags, allowed=None):
    write(folder, {**TESTS, "allowed": "\n".join(allowed or [])})
    shutil.copy(ROOT / "tests/integration/conftest.py", folder)
    done = run(sys.executable, "-B", "-m", "pytest", "-rfE", "--continue-on-collection-errors",
               *flags, cwd=folder, check=False,
               env={"PYTHONPATH": f"{ROOT}/deploy:{ROOT}/tests/rigs",
                    "ALLOWED_SKIPS": "" if allowed is None else "allowed"})
    failed = sorted(set(re.findall(r"^(?:FAILED|ERROR) ([\w.:]+)", done.stdout, re.M)))
    assert "1 passed" in done.stdout and done.returncode == bool(failed), done.stdout
    return failed


@pytest.mark.parametrize("workers", ["0", "2"])
def test_every_kind_of_skip_fails(folder, workers):
    assert failures(folder, "-n", workers, allowed=[]) == SKIPPING


def test_only_the_named_ones_may_skip(folder):
    assert failures(folder, allowed=SKIPPING[1:]) == SKIPPING[:1]


def test_outside_ci_a_test_may_skip(folder):
    assert failures(folder) == []
