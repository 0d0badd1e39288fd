from common_fixtures import *  # noqa: F401, F403
from skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401
