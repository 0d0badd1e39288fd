"""Sweeps beside ibqueryerrors and iblinkinfo, on a fabric with the responder's modelled latency."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

from fabric import plant_errors
from journal_view import events
from responder import Table
from rig import ENVIRONMENT, PATIENCE, ROOT, Daemon, run, tool
from sample_fabric import fat_tree
from simulator import SimulatedFabric

US = "node001"
INTERVAL, DISCOVERY_INTERVAL = 15, 300  # the defaults, in seconds
SMP_WINDOW, PMA_WINDOW = 4, 64
SWEEPS, PEER_RUNS, PULLS = 5, 3, 12
SWEPT = r"fabric: swept in (\d+) ms"
PEERS = {"ibqueryerrors": ("--skip-sl", "--data", "--threshold-file", "/dev/null"),
         "iblinkinfo": ()}
HEALTHY, SILENT = "100 µs", "1% of hosts silent"
# Each case's settings, and the seconds of an interval that its sweep has to itself.
CASES = {HEALTHY: ({}, 1.2), "1 ms": ({"service_us": 1000}, 2.6),
         "0.1% loss": ({"loss": 0.001}, 2.2), SILENT: ({}, 1.5)}
TABLES = {Table.NONE: "Without the state table", Table.TRUE: "With the state table"}


@contextlib.contextmanager
def simulated(fabric):
    """The SM answers, but does not sweep, which would take the simulator from us."""
    with tempfile.TemporaryDirectory() as scratch, \
            SimulatedFabric(Path(scratch), fabric) as simulator:
        simulator.start_sm("node002", "--sweep", "0", settings="sweep_on_trap FALSE\n")
        yield simulator


def hosts_of(simulator):
    return [name for name, node in simulator.nodes.items() if not node.is_switch]


def model_of(simulator, case, **settings):
    return simulator.model(has_wide_errors=True, **CASES[case][0], **settings)


def fall_silent(simulator, model):
    for name in hosts_of(simulator)[50::100]:
        model.nodes[name].is_silent = True


def peer_run(simulator, case, peer):
    """Returns a function that runs the peer once."""
    model = model_of(simulator, case)
    if case == SILENT:
        fall_silent(simulator, model)
    env = {**ENVIRONMENT, **simulator.env(US)}

    def once():
        model.clear_counts()
        started = time.perf_counter()
        done = subprocess.run([tool(peer), *PEERS[peer]], env=env, cwd=simulator.folder,
                              capture_output=True, timeout=10 * PATIENCE)
        seconds = time.perf_counter() - started
        assert done.stdout.count(b"\n") > len(simulator.nodes), done.stderr[-2000:]
        return SimpleNamespace(seconds=seconds, **vars(model.counts()))
    return once


def measure_peers(simulator):
    """In the slow cases they mostly wait, so those run side by side, each in its own model."""
    slow = {(case, peer): peer_run(simulator, case, peer)
            for case in CASES if case != HEALTHY for peer in PEERS}
    with ThreadPoolExecutor(len(slow)) as pool:
        results = dict(zip(slow, pool.map(lambda once: once(), slow.values())))
    for peer in PEERS:
        once = peer_run(simulator, HEALTHY, peer)
        runs = sorted((once() for _ in range(PEER_RUNS)), key=lambda each: each.seconds)
        results[HEALTHY, peer] = runs[PEER_RUNS // 2]
    return results


def agent(simulator, *flags):
    return Daemon(simulator.folder, "--collector.fabric", "--no-collector.pma", "--no-collector.sm",
                  f"--path.state={tempfile.mkdtemp(dir=simulator.folder)}", "--log.level=debug",
                  "--host.interval=1h", "--host.max-age=1h", *flags, env=simulator.env(US))


def follow_sweeps(simulator, case, model, daemon):
    sweeps = []
    with daemon:
        for number in range(1, SWEEPS + 3):
            seconds = int(daemon.wait_for_log(SWEPT, number)) / 1000
            sweeps.append(SimpleNamespace(seconds=seconds, **vars(model.counts())))
            model.clear_counts()
            if case == SILENT:
                fall_silent(simulator, model)
    return summarize(sweeps, model.settings)


def measure_sweeps(simulator):
    """One agent for each case. They keep the default interval, and sweep in turn within it."""
    followed = {}
    with ThreadPoolExecutor(len(TABLES) * len(CASES)) as pool:
        turn = time.monotonic()
        for table in TABLES:
            for case, (_, seconds) in CASES.items():
                model = model_of(simulator, case, table=table)
                time.sleep(max(turn - time.monotonic(), 0))
                followed[table, case] = pool.submit(follow_sweeps, simulator, case, model,
                                                    agent(simulator, "--fabric.state-interval=0s"))
                turn += seconds
    return {key: future.result() for key, future in followed.items()}


def summarize(sweeps, settings):
    first, second, *steady = sweeps
    summary = {name: statistics.mean(vars(sweep)[name] for sweep in steady) for name in vars(first)}
    summary.update({name: max(vars(sweep)[name] for sweep in sweeps)
                    for name in ("most_smps", "most_smps_to_node")},
                   seconds=statistics.median(sweep.seconds for sweep in steady),
                   drops=sum(sweep.drops for sweep in sweeps))
    return SimpleNamespace(**summary, first=first, second=second, service=settings.service_us / 1e6,
                           hop=settings.hop_us / 1e6)


def limits(sweep, ceiling):
    """A sweep of these MADs can be no faster than any of these, even if nothing is lost."""
    return {
        f"SMPs × service and hops, over {SMP_WINDOW} in flight":
            (sweep.smps * sweep.service + sweep.smp_hops * sweep.hop) / SMP_WINDOW,
        f"PMA queries × service, over {PMA_WINDOW} in flight":
            sweep.pma_queries * sweep.service / PMA_WINDOW,
        "the busiest node's requests × service": sweep.busiest * sweep.service,
        "queries to ibsim, over its ceiling": sweep.simulator_queries / ceiling}


def rows_of(simulator, table, sweep, healthy, peers, ceiling):
    nodes = simulator.nodes.values()
    cables = sum(len(node.links) for node in nodes) / 2
    switches = sum(node.is_switch for node in nodes)
    bounds = limits(sweep, ceiling)
    yield "Steady sweep, s", f"{sweep.seconds:.3f}"
    for peer, result in peers.items():
        target = " (target 0.10)" if peer == "ibqueryerrors" else ""
        yield f"Beside `{peer}`{target}", f"{sweep.seconds / result.seconds:.3f}"
    yield "Beside the healthy sweep (target 1.25 with silent hosts)", \
        f"{sweep.seconds / healthy.seconds:.2f}"
    yield "Beside the greatest limit (target 1.5)", f"{sweep.seconds / max(bounds.values()):.2f}"
    for title, seconds in bounds.items():
        yield f"Limit: {title}, s", f"{seconds:.3f}"
    yield "SMPs; PMA queries", f"{sweep.smps:,.0f}; {sweep.pma_queries:,.0f}"
    if table == Table.NONE:
        yield "SMPs for each cable (target 1.15)", f"{sweep.smps / cables:.2f}"
    else:
        share = healthy.first.smps * INTERVAL / DISCOVERY_INTERVAL / switches
        yield f"SMPs for each switch (target 4, and {share:.1f} as a share of the full walk)", \
            f"{sweep.smps / switches:.1f}"
    yield "Packets lost; requests given up", f"{sweep.losses:.0f}; {sweep.timeouts:.0f}"
    yield "First sweep, s; its SMPs", f"{sweep.first.seconds:.2f}; {sweep.first.smps:,}"
    yield "Second sweep, before which the hosts fall silent, s", f"{sweep.second.seconds:.2f}"
    yield "Most SMPs in flight in any sweep: in all; to a node (targets 4; 2)", \
        f"{sweep.most_smps}; {sweep.most_smps_to_node}"
    yield "SMPs dropped in all sweeps", f"{sweep.drops}"


def peer_rows(peers):
    for peer, result in peers.items():
        yield f"`{peer}`, s", f"{result.seconds:.2f}"
        yield f"`{peer}`: SMPs; PMA queries", f"{result.smps:,}; {result.pma_queries:,}"
        yield f"`{peer}`: most SMPs in flight; to a node; dropped", \
            f"{result.most_smps}; {result.most_smps_to_node}; {result.drops}"


def print_table(title, columns):
    """Each case's column is a series of titles with values."""
    print(f"| {title} | {' | '.join(CASES)} |\n|---|{'---|' * len(CASES)}")
    for cells in zip(*columns):
        print(f"| {cells[0][0]} | {' | '.join(value for _, value in cells)} |")
    print(flush=True)


def compare(fabric):
    with simulated(fabric) as simulator:
        plant_errors(simulator)
        results = measure_peers(simulator)
        ceiling = statistics.median(
            float(run(ROOT / "build/mad-ceiling", env=simulator.bare_env(US),
                      cwd=simulator.folder).stdout) for _ in range(PEER_RUNS))
        sweeps = measure_sweeps(simulator)
    peers = {case: {peer: results[case, peer] for peer in PEERS} for case in CASES}

    print(f"{len(hosts_of(simulator)):,} hosts with 64-bit error counters, under modelled latency; "
          f"medians of {SWEEPS} sweeps. ibsim's ceiling is {ceiling:,.0f} MADs a second.\n")
    print_table("Peers", [peer_rows(peers[case]) for case in CASES])
    for table, title in TABLES.items():
        print_table(title, [rows_of(simulator, table, sweeps[table, case], sweeps[table, HEALTHY],
                                    peers[case], ceiling) for case in CASES])


def pull_cables(simulator, daemon):
    """At even steps through an interval, the first as a sweep begins. Returns each one's delay."""
    hosts = hosts_of(simulator)[2:]
    waiting = hosts[::len(hosts) // PULLS][:PULLS]
    pulled, delays = {}, {}
    seconds = int(daemon.wait_for_log(SWEPT, 2)) / 1000
    turn = time.monotonic() - seconds + INTERVAL
    while len(delays) < PULLS:
        assert time.monotonic() < turn + PATIENCE, f"no event for {set(pulled) - set(delays)}"
        if waiting and time.monotonic() >= turn:
            host = waiting.pop()
            pulled[host] = time.monotonic()
            simulator.console(f'Unlink "{host}"[1]')
            turn += (INTERVAL + 1) / PULLS  # so that the light polls are met at all phases too
        for event in events(daemon, "kind=link_down"):
            for place in event["places"]:
                host = place["peer_node"].split()[0]
                delays.setdefault(host, time.monotonic() - pulled[host])
        time.sleep(0.02)
    return [delays[host] for host in pulled]


def time_pulls(fabric):
    with simulated(fabric) as simulator:
        model = model_of(simulator, HEALTHY, table=Table.TRUE)
        with agent(simulator, "--fabric.state-interval=1s") as daemon:
            daemon.wait_for_log(SWEPT)
            delays = pull_cables(simulator, daemon)
            sweep = int(daemon.wait_for_log(SWEPT)) / 1000
    counts = model.counts()
    print(f"| {len(hosts_of(simulator)):,} hosts, with a light poll each second | Measured |\n"
          "|---|---|")
    print(f"| From a pulled cable to its event: median; longest (target 2), s | "
          f"{statistics.median(delays):.2f}; {max(delays):.2f} |")
    print(f"| Each pull, from the start of a sweep on, s | "
          f"{', '.join(f'{delay:.1f}' for delay in delays)} |")
    print(f"| The last sweep, s | {sweep:.2f} |")
    print(f"| Most SMPs in flight; to a node; dropped | {counts.most_smps}; "
          f"{counts.most_smps_to_node}; {counts.drops} |\n")


if __name__ == "__main__":
    compare(fat_tree(leaves=64, spines=32, ports=64))
    time_pulls(fat_tree(leaves=32, spines=32, ports=64, pods=10, cores=160))
