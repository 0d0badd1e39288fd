"""With ALLOWED_SKIPS naming a file, a test that is skipped fails unless that file names it.

The report is changed where it is made, so that this also holds in the workers of xdist.
"""

import os
from pathlib import Path

import pytest


def is_allowed(test, list_path):
    """A file's name covers its tests, and a test's name covers its parameters."""
    allowed = {line.strip() for line in Path(list_path).read_text().splitlines()}
    return bool(allowed & {test, test.partition("[")[0], test.partition("::")[0]})


def fail_if_skipped(report, root):
    list_path = os.environ.get("ALLOWED_SKIPS")
    # pytest counts an expected failure as skipped too, although that test has run.
    if not list_path or not report.skipped or hasattr(report, "wasxfail"):
        return
    if not is_allowed(report.nodeid, root / list_path):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason}\n{report.nodeid} must run, as {list_path} does not name it."


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    fail_if_skipped((yield).get_result(), item.config.rootpath)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    fail_if_skipped((yield).get_result(), collector.config.rootpath)
