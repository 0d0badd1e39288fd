#!/usr/bin/env python3
"""Writes a made-up week of the sample fabric into a new journal: sample_journal.py FOLDER

This writer of journal.db, in format version 1, shares no code with ibwatch. The demo, the tests and
the benchmark use it. Times are milliseconds since 1970.
"""

import json
import sqlite3
import sys
import time
from pathlib import Path
from typing import Dict, Iterable, List, Optional, Sequence, Tuple

from sample_fabric import Fabric, build_sample

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = 1768060769;
PRAGMA user_version = 1;
CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL,
    end_time INTEGER NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, places TEXT NOT NULL,
    details TEXT, episode TEXT);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX long_events ON events (end_time) WHERE end_time - time > 86400000;
CREATE INDEX lapses ON events (id) WHERE kind IN ('stopped', 'gap');
CREATE UNIQUE INDEX ongoing_events ON events (episode) WHERE episode IS NOT NULL;
CREATE TABLE nodes (id INTEGER PRIMARY KEY, guid TEXT NOT NULL, name TEXT NOT NULL,
    UNIQUE (guid, name));
CREATE TABLE mentions (node INTEGER, time INTEGER, event INTEGER, port INTEGER,
    PRIMARY KEY (node, time, event, port)) WITHOUT ROWID;
CREATE TABLE cable_days (day INTEGER, serial TEXT, receive_watts REAL, raw_ratio REAL,
    PRIMARY KEY (day, serial)) WITHOUT ROWID;
CREATE TABLE checkpoints (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE run (is_running INTEGER, alive INTEGER, aged INTEGER);
"""

End = Tuple[str, int]  # a key of the fabric's nodes, and a port
Place = Tuple[int, int, int, int, int]  # a node's row and a port for each end, and a count


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Journal:
    """Add events in any order, and then call close(). `mark` ends every event's sentence."""

    def __init__(self, folder: Path, fabric: Fabric, mark: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "journal.db").touch(exist_ok=False)  # so that no real journal is ever added to
        self.database = sqlite3.connect(folder / "journal.db")
        self.database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + SCHEMA)
        self.fabric, self.mark = fabric, mark
        self.rows = {node.guid: row for row, node in enumerate(fabric.nodes.values(), 1)}
        self.keys = {node.guid: key for key, node in fabric.nodes.items()}
        self.database.executemany("INSERT INTO nodes VALUES (?, ?, ?)", (
            (self.rows[node.guid], f"0x{node.guid:016x}", node.name)
            for node in fabric.nodes.values()))
        self.pending: List[Tuple[int, int, str, str, Sequence[Place], Optional[str]]] = []
        # Each cable by its leading end, which is a switch's.
        self.cables = [
            (key, port) for key, node in fabric.nodes.items()
            for port, (peer, peer_port, _) in sorted(node.links.items())
            if (not node.is_switch, node.guid, port) < (not peer.is_switch, peer.guid, peer_port)]
        self.serials = {end: f"SAMPLE{number:06}" for number, end in enumerate(self.cables, 1)}

    def far_end(self, end: End) -> End:
        peer, port, _ = self.fabric.nodes[end[0]].links[end[1]]
        return self.keys[peer.guid], port

    def node(self, key: str) -> Place:
        return self.rows[self.fabric.nodes[key].guid], 0, 0, 0, 0

    def cable(self, end: End, count: int = 0) -> Place:
        far, far_port = self.far_end(end)
        return self.node(end[0])[0], end[1], self.node(far)[0], far_port, count

    def switch(self, key: str) -> List[Place]:
        """The places of a switch that is lost or comes back."""
        return [self.node(key), *(self.cable(end) for end in self.cables
                                  if key in (end[0], self.far_end(end)[0]))]

    def words(self, end: End) -> str:
        return " to ".join(f"{self.fabric.nodes[key].name} port {port}"
                           for key, port in (end, self.far_end(end)))

    def add(self, at: int, kind: str, summary: str, places: Sequence[Place] = (), until: int = 0,
            **details: object) -> None:
        self.pending.append(
            (at, until, kind, summary + self.mark, places, compact(details) if details else None))

    def tell(self, at: int, kind: str, end: End, news: str, until: int = 0,
             **details: object) -> None:
        self.add(at, kind, f"{self.words(end)} {news}", [self.cable(end)], until, **details)

    def outage(self, end: End, since: int, until: int = 0) -> None:
        self.tell(since, "link_down", end, "went down")
        if until:
            self.tell(until, "link_up", end, "came up")

    def flap(self, at: int, end: End, count: int) -> None:
        self.add(at, "link_flap", f"{self.words(end)} went down and came back {count} times "
                 "between two readings", [self.cable(end, count)])

    def alert(self, rule: str, severity: str, summary: str, places: Sequence[Place], since: int,
              until: int = 0) -> None:
        for at, kind, verb in (since, "firing", "fired"), (until, "resolved", "resolved"):
            if at:
                self.add(at, f"alert_{kind}", f"{rule} ({severity}) {verb}: {summary}", places, 0,
                         alert=f"InfiniBand{rule}", severity=severity)

    def pause(self, since: int, until: int) -> None:
        self.add(since, "stopped", "ibwatch stopped", until=until)
        self.add(until, "started", "ibwatch started")

    def cable_day(self, at: int, serial: str, watts: Optional[float], ratio: float) -> None:
        self.database.execute("INSERT INTO cable_days VALUES (?, ?, ?, ?)",
                              (at // DAY, serial, watts, ratio))

    def checkpoint(self, sort: str, key: str, port: int, text: str, is_up: bool = True,
                   far: Optional[End] = None) -> None:
        self.database.execute("INSERT INTO checkpoints VALUES (?, ?)", (
            f"{sort} 0x{self.fabric.nodes[key].guid:016x} {port}",
            compact([2 if is_up else 1, 0, hex(self.fabric.nodes[far[0]].guid if far else 0),
                     far[1] if far else 0, "4X HDR" if far else "", 200_000 if far else 0, False,
                     (key, port) in self.serials, text,
                     [[0, 0, 0, None, 0, 0, 0, 0], []] if far else None])))

    def record_sweeping(self, since: int) -> None:
        """Without this, an agent knows that the fabric was swept only from its own start on."""
        self.database.execute("INSERT INTO checkpoints VALUES (?, ?)", (
            f"shard 0x{0:016x} 0", compact([0, since, "0x1", 0, "", 0, False, False, "", None])))

    def record_present(self, down: Iterable[End] = (),
                       firmware: Optional[Dict[str, str]] = None) -> None:
        """Writes what an agent last saw. `firmware` has the nodes that differ from the rest."""
        for end in self.cables:
            for (key, port), far in (end, self.far_end(end)), (self.far_end(end), end):
                self.checkpoint("end", key, port, self.serials[end], end not in down, far)
        for key, node in self.fabric.nodes.items():
            self.checkpoint("node", key, 0, node.name)
            self.checkpoint("firmware", key, 0, (firmware or {}).get(
                key, "27.2012.1010" if node.is_switch else "20.39.1002"))

    def flush(self) -> None:
        for at, until, kind, summary, places, details in sorted(self.pending, key=lambda e: e[0]):
            event = self.database.execute(
                "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                (at, until, kind, summary, compact(places), details)).lastrowid
            self.database.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?)", (
                (place[i], at, event, place[i + 1]) for place in places for i in (0, 2)
                if place[i]))
        self.pending = []

    def close(self, alive: int, is_running: bool = False) -> None:
        if not is_running:
            self.add(alive, "stopped", "ibwatch stopped")
        self.flush()
        self.database.execute("INSERT INTO run VALUES (?, ?, ?)", (is_running, alive, alive))
        self.database.commit()
        self.database.executescript("PRAGMA journal_mode = WAL")
        self.database.close()


MADE_UP = " (made up)"
DIMMING, NOISY, UNPLUGGED = ("leaf01", 5), ("leaf03", 6), ("leaf04", 4)


def add_week_of_links(journal: Journal, start: int) -> None:
    loose, worn = ("leaf02", 7), ("leaf01", 2)
    for hours in 27, 27.4, 29, 52, 76.5:
        journal.outage(loose, start + int(hours * HOUR), start + int(hours * HOUR) + 4 * SECOND)
    journal.flap(start + 53 * HOUR, loose, 3)
    journal.alert("LinkFlapping", "warning", f"{journal.words(loose)} went down 3 times",
                  [journal.cable(loose)], start + 29 * HOUR, start + 101 * HOUR)

    journal.flap(start + 8 * HOUR, worn, 2)
    journal.outage(worn, start + 33 * HOUR, start + 35 * HOUR)
    journal.tell(start + 35 * HOUR + MINUTE, "replaced", worn,
                 f"has a new cable: serial {journal.serials[worn]} has replaced serial WORN000001",
                 0, **{"from": "WORN000001", "to": journal.serials[worn]})
    for day in 0, 1:
        journal.cable_day(start + day * DAY, "WORN000001", None, 4e-8 * 30 ** day)

    for day, errors in (3, 12), (4, 180), (5, 2400), (6, 31000):
        at = start + day * DAY + 5 * HOUR
        journal.tell(at, "errors", NOISY, f"had {errors:,} symbol errors over 3 h", at + 3 * HOUR,
                     totals={"symbol_errors": errors}, peak=errors / 3000)
    for end, hours, length, peak in ((("leaf02", 5), 60, 9, 0.62), (("leaf02", 6), 61, 7, 0.48),
                                     (("leaf03", 1), 130, 2, 0.21)):
        at = start + hours * HOUR
        journal.tell(at, "congestion", end, f"lost up to {peak:.0%} of its capacity to waiting "
                     f"over {length} h", at + length * HOUR, peak=peak,
                     totals={"stalled_seconds": round(0.7 * peak * length * 3600)})
    journal.tell(start + 140 * HOUR, "rate_changed", ("leaf02", 3),
                 "changed from 4X HDR (200 Gb/s) to 1X HDR (50 Gb/s)", 0,
                 **{"from": "4X HDR (200 Gb/s)", "to": "1X HDR (50 Gb/s)"})
    journal.outage(UNPLUGGED, start + 165 * HOUR)


def add_week_of_nodes(journal: Journal, start: int) -> None:
    lost, back = start + 106 * HOUR, start + 106 * HOUR + 12 * MINUTE
    spine = [journal.node("spine02")]
    journal.add(lost, "link_down", "switch spine02 was lost, with all its links",
                journal.switch("spine02"))
    journal.alert("SwitchLost", "critical", "switch spine02 is lost", spine, lost + MINUTE, back)
    journal.add(back, "link_up", "switch spine02 came back after 12 min", journal.switch("spine02"))
    journal.add(back + MINUTE, "firmware_changed",
                "the firmware of spine02 changed from 27.2010.6102 to 27.2012.1010", spine, 0,
                **{"from": "27.2010.6102", "to": "27.2012.1010"})
    journal.add(start + 119 * HOUR, "sm_changed",
                "the master subnet manager moved from node009 mlx5_0 to node002 mlx5_0",
                [journal.node("node002")])
    journal.pause(start + 84 * HOUR, start + 86 * HOUR + 30 * MINUTE)


def add_week(journal: Journal, now: int) -> None:
    """A week of build_sample()'s fabric that leads up to the demo's faults."""
    start = now - 7 * DAY
    journal.add(start - HOUR, "started", "ibwatch started")
    add_week_of_links(journal, start)
    add_week_of_nodes(journal, start)
    for number, (end, serial) in enumerate(journal.serials.items()):
        is_optical = journal.fabric.nodes[journal.far_end(end)[0]].is_switch
        for day in range(8):
            wobble = 1 + (number * 7 + day * 3) % 5 / 100
            watts = 1.05e-3 * wobble * (0.046 ** (day / 7) ** 2 if end == DIMMING else 1)
            ratio = 1e-9 * wobble * (8e4 ** (day / 7) ** 2 if end == NOISY else 1)
            journal.cable_day(start + day * DAY, serial, watts if is_optical else None, ratio)


BULK_ALERT = {"alert": "InfiniBandSymbolErrors", "severity": "warning"}

# Neighbouring events are of one cable, so that each outage and each alert ends.
BULK: List[Tuple[str, str, str, int, object]] = [
    ("link_down", "", " went down", 0, None),
    ("link_up", "", " came up after 2 s", 0, None),
    *[("errors", "", " had 12 symbol errors over 5 min", 5 * MINUTE,
       {"totals": {"symbol_errors": 12}, "peak": 0.4})] * 3,
    ("link_flap", "", " went down and came back once between two readings", 0, None),
    ("alert_firing", "SymbolErrors (warning) fired: ", " has symbol errors", 0, BULK_ALERT),
    ("alert_resolved", "SymbolErrors (warning) resolved: ", " has symbol errors", 0, BULK_ALERT),
    *[("congestion", "", " lost up to 35% of its capacity to waiting over 20 min", 20 * MINUTE,
       {"totals": {"stalled_seconds": 240.5}, "peak": 0.35})] * 2,
]


def add_bulk(journal: Journal, count: int, since: int, until: int) -> None:
    """Spreads so many events evenly over the time and the cables, and adds each cable's days.

    SQLite makes the rows, as Python would take minutes.
    """
    journal.flush()
    run = journal.database.execute
    run("PRAGMA cache_size = -200000")
    run("CREATE TEMP TABLE cables (number INTEGER PRIMARY KEY, words, serial, a, p, b, q)")
    journal.database.executemany("INSERT INTO cables VALUES (?, ?, ?, ?, ?, ?, ?)", (
        (number, journal.words(end), journal.serials[end], *journal.cable(end)[:4])
        for number, end in enumerate(journal.cables)))
    run("CREATE TEMP TABLE forms (number INTEGER PRIMARY KEY, kind, head, tail, length, details)")
    journal.database.executemany("INSERT INTO forms VALUES (?, ?, ?, ?, ?, ?)", (
        (number, kind, head, tail + journal.mark, length, details and compact(details))
        for number, (kind, head, tail, length, details) in enumerate(BULK)))

    values = {"count": count, "since": since, "span": until - since, "forms": len(BULK),
              "cables": len(journal.cables), "day": DAY,
              "first": run("SELECT count(*) + 1 FROM events").fetchone()[0]}
    made = """WITH RECURSIVE numbers (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM numbers
                  WHERE i + 1 < :count),
              made AS (SELECT i, :since + i * :span / :count AS at, cables.* FROM numbers
                  CROSS JOIN cables ON number = i / 2 * 2654435761 % 4294967291 % :cables) """
    run(made + """INSERT INTO events SELECT :first + i, at, CASE WHEN length THEN at + length
        ELSE 0 END, kind, head || words || tail,
        printf('[[%d,%d,%d,%d,%d]]', a, p, b, q, kind = 'link_flap'), details, NULL
        FROM made CROSS JOIN forms ON forms.number = i % :forms""", values)
    run(made + """INSERT INTO mentions SELECT CASE WHEN column1 THEN a ELSE b END, at, :first + i,
        CASE WHEN column1 THEN p ELSE q END FROM made CROSS JOIN (VALUES (0), (1)) ORDER BY 1, 2""",
        values)
    run("""WITH RECURSIVE days (day) AS (SELECT :since / :day UNION ALL SELECT day + 1 FROM days
        WHERE day < (:since + :span) / :day) INSERT INTO cable_days SELECT day, serial,
        1e-3 + (day + number) % 5 * 1e-5, 1e-9 FROM days CROSS JOIN cables""", values)


def main(folder: Path) -> None:
    now = int(time.time() * SECOND)
    try:
        journal = Journal(folder, build_sample(), MADE_UP)
    except OSError as error:
        sys.exit(f"cannot make a new journal in {folder}: {error.strerror}")
    add_week(journal, now)
    journal.alert("LinkDown", "warning", f"{journal.words(UNPLUGGED)} is down",
                  [journal.cable(UNPLUGGED)], now - 3 * HOUR + MINUTE)
    journal.record_present([UNPLUGGED], {"node011": "20.31.1014", "node012": "20.31.1014"})
    journal.close(now)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: sample_journal.py FOLDER")
    main(Path(sys.argv[1]))
