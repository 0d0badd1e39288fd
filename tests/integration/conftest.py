from common_fixtures import *  # noqa: F401, F403
from skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401


def pytest_collection_modifyitems(items):
    """These take longest, so they must not come last."""
    longest = "test_kernel.py", "test_stuck_disk.py", "test_soak.py", "test_notifications.py"
    items.sort(key=lambda item: item.path.name not in longest)
