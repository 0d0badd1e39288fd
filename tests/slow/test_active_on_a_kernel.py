"""ibwatch bandwidth on Soft-RoCE, and ibwatch ping against the kernel's own reply, in QEMU."""

import json
import re
from pathlib import Path

import pytest

import guest
from rig import PROGRAM


def outcome(out, name):
    report = json.loads((out / f"{name}.json").read_text())
    return int((out / f"{name}.code").read_text()), report["results"]


def verdicts(out, name):
    code, rows = outcome(out, name)
    return code, [(row["from"], row["to"], row["status"]) for row in rows]


def judge_rates(out):
    one, other = "rxe0:1", "rxe1:1"
    assert verdicts(out, "one-low") == (0, [(one, one, "ok"), (other, other, "ok")])
    assert verdicts(out, "one-high") == (2, [(one, one, "critical")])
    assert verdicts(out, "two-low") == (0, [(one, other, "ok"), (other, one, "ok")])
    assert verdicts(out, "two-high") == (2, [(one, other, "critical"), (other, one, "critical")])
    assert verdicts(out, "unprivileged") == (0, [(one, one, "ok")])
    for name in "one-high", "two-high":
        assert all(row["gbps"] > 0 < row["latencyMicroseconds"] for row in outcome(out, name)[1])

    # Only a test between two ports crosses the cable.
    start, after_loops, after_pairs = map(int, (out / "packets").read_text().split())
    assert after_loops - start < 100 and after_pairs - after_loops > 10000

    theirs = float(re.search(r"^ *1048576 +\d+ +\S+ +(\S+)", (out / "perftest").read_text(),
                             re.M)[1])
    ours = outcome(out, "one-high")[1][0]["gbps"]
    print(f"ibwatch {ours} Gb/s, ib_write_bw {theirs} Gb/s")
    assert theirs / 5 < ours < theirs * 5


def judge_failures(out):
    for name, wanted, words in (("forbidden", 3, "/dev/infiniband/uverbs"),
                                ("memlock", 3, "only 64 KiB of memory may be locked"),
                                ("hung", 2, "the test hung"),
                                ("apart", 2, "do not reach each other")):
        code, rows = outcome(out, name)
        assert code == wanted, name
        assert all(words in row["reason"] and "gbps" not in row for row in rows), rows
    assert "type RC" not in (out / "queue-pairs").read_text()


def judge_pings(out):
    code, (own, silent) = outcome(out, "ping")
    assert (own["received"], own["status"]) == (2, "ok") and "server" not in own
    assert (code, silent["sent"], silent["received"]) == (2, 2, 0)


@pytest.mark.skipif(not guest.is_available(), reason="needs Debian's amd64 kernel package")
def test_the_active_tests_on_a_real_kernel(folder):
    out = guest.boot(folder, Path(__file__).with_name("active_guest.sh"), PROGRAM=PROGRAM)
    judge_rates(out)
    judge_failures(out)
    judge_pings(out)
