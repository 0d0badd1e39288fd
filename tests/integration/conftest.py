from common_fixtures import *  # noqa: F401, F403
from skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401


def pytest_collection_modifyitems(items):
    """The boot of the kernel and the hanging disks take longest, so they must not come last."""
    items.sort(key=lambda item: item.path.name not in ("test_kernel.py", "test_stuck_disk.py"))
