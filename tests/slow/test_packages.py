"""The packages and `cmake --install`, as a site would use them."""

import shutil

import pytest

from debian_root import INSIDE, SLOW, DebianRoot, needs_root, pack
from rig import ROOT, Metrics, Process, host_flags, run, wait_until
from sample_host import build_sample
from servers import DIRECT

CONTENTS = {
    "/etc/ibwatch/ibwatch.conf",
    "/usr/bin/ibwatch",
    "/usr/lib/systemd/system/ibwatch.service",
    "/usr/share/bash-completion/completions/ibwatch",
    "/usr/share/ibwatch/70-ibwatch-umad.rules",
    "/usr/share/ibwatch/alertmanager.tmpl",
    "/usr/share/ibwatch/dashboards/json/ibwatch-cables.json",
    "/usr/share/ibwatch/dashboards/json/ibwatch-fabric.json",
    "/usr/share/ibwatch/dashboards/json/ibwatch-job.json",
    "/usr/share/ibwatch/dashboards/json/ibwatch-routes.json",
    "/usr/share/ibwatch/prometheus/alerts.yml",
    "/usr/share/snmp/mibs/IBWATCH-MIB.txt",
}


def scrape(daemon):
    url = daemon.wait_for_log(r"serving (http://\S+/metrics)")
    with DIRECT.open(url) as response:
        return Metrics(response.read().decode())


def test_the_deb_passes_lintian(folder):
    deb = pack(folder, "DEB")
    run("lintian", "--fail-on", "error", deb, timeout=SLOW)
    listed = {line.split()[-1][1:] for line in run("dpkg-deb", "-c", deb).stdout.splitlines()}
    assert CONTENTS | {"/usr/share/man/man8/ibwatch.8.gz"} <= listed
    assert not [path for path in listed if "udev" in path]
    needs = run("dpkg-deb", "-f", deb, "Depends").stdout
    assert all(library in needs for library in (
        "libibumad3", "libibverbs1", "libcurl", "libsnmp", "libsqlite3", "libcsv"))


def test_the_rpm_holds_the_same_and_keeps_an_edited_configuration(folder):
    rpm = pack(folder, "RPM")
    files = run("rpm", "-qp", "--qf", "[%{FILENAMES} %{FILEFLAGS:fflags}\n]", rpm).stdout
    flags = {line.split()[0]: line.split()[1:] for line in files.splitlines()}
    assert CONTENTS <= set(flags)
    assert flags["/etc/ibwatch/ibwatch.conf"] == ["cn"]  # config, noreplace
    needs = run("rpm", "-qp", "--requires", rpm).stdout
    assert all(library in needs for library in (
        "libibumad.so.3", "libibverbs.so.1", "libcurl", "libnetsnmpagent", "libsqlite3", "libcsv"))
    assert "useradd" in run("rpm", "-qp", "--scripts", rpm).stdout


@needs_root
def test_the_deb_serves_in_a_bare_root_and_an_upgrade_loses_nothing(folder):
    root = DebianRoot(folder / "root")
    root.install(pack(folder / "old", "DEB"))
    host = build_sample(root / "sample")
    adapters = sorted((host.sysfs / "class/infiniband").iterdir())
    settings = root / "etc/ibwatch/ibwatch.conf"
    edited = (settings.read_text().replace('#sysfs = "/sys"', 'sysfs = "/sample/sys"')
              .replace('#listen-address = [":10315"]', 'listen-address = ["127.0.0.1:0"]'))
    settings.write_text(edited)

    def serve():
        return Process(folder, "chroot", "--userspec=ibwatch:ibwatch", root.path, "env", "-i",
                       "/usr/bin/ibwatch", env=INSIDE)

    with serve() as daemon:
        assert scrape(daemon).get("infiniband_devices") == len(adapters)
        wait_until(lambda: any((root / "var/lib/ibwatch").glob("*.json")), "the baseline")

    root.install(pack(folder / "new", "DEB", "-R", "99.0.0"))
    assert root.run("dpkg-query", "-W", "-f", "${Version}", "ibwatch").stdout == "99.0.0"
    assert settings.read_text() == edited
    adapters[0].unlink()
    with serve() as daemon:
        # Only the stored baseline knows that there was such an adapter.
        assert scrape(daemon).get("infiniband_device_missing", device=adapters[0].name) == 1

    root.run("dpkg", "--remove", "ibwatch")
    assert settings.exists() and any((root / "var/lib/ibwatch").iterdir())
    root.run("dpkg", "--purge", "ibwatch")
    assert not settings.exists() and not (root / "var/lib/ibwatch").exists()


@needs_root
def test_the_rpm_makes_its_user_and_an_upgrade_loses_nothing(folder):
    root = DebianRoot(folder / "root")
    root.install("rpm")

    def install(*flags):
        shutil.copy(pack(folder / "-".join(["rpm", *flags]), "RPM", *flags), root / "tmp/it.rpm")
        root.run("rpm", "--upgrade", "--nodeps", "/tmp/it.rpm")

    install()
    assert root.run("id", "-nG", "ibwatch").stdout.split() == ["ibwatch", "ibwatch-umad"]
    kept = [root / "etc/ibwatch/ibwatch.conf", root / "var/lib/ibwatch/host.json"]
    for file in kept:
        file.write_text("ours")
    install("-R", "99.0.0")
    assert "99.0.0" in root.run("rpm", "-q", "ibwatch").stdout
    assert [file.read_text() for file in kept] == ["ours", "ours"]


@pytest.mark.parametrize("snmp", ["ON", "OFF"])
def test_a_clone_runs_from_its_prefix_alone(folder, sample, started, snmp):
    checkout, prefix = folder / "checkout", folder / "prefix"
    run("git", "clone", "-q", ROOT.as_uri(), checkout)
    run("cmake", "-B", "build", f"-DIBWATCH_SNMP={snmp}", "-DIBWATCH_WERROR=ON", cwd=checkout)
    run("cmake", "--build", "build", "-j2", cwd=checkout, timeout=SLOW)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=checkout)
    shutil.rmtree(checkout)

    program = prefix / "bin/ibwatch"
    assert (b"libnetsnmp" in program.read_bytes()) == (snmp == "ON")
    assert f"ExecStart={program}\n" in (prefix / "lib/systemd/system/ibwatch.service").read_text()
    flags = ["--web.listen-address=127.0.0.1:0", *host_flags(sample)]
    daemon = started(Process(folder, program, *flags))
    assert scrape(daemon).get("infiniband_devices") == len(
        list((sample.sysfs / "class/infiniband").iterdir()))

    checked = run(program, "config", "--check", f"--snmp.agentx={folder}/agentx", check=False)
    assert checked.returncode == (0 if snmp == "ON" else 2)
    assert ("SNMP" in checked.stderr) == (snmp == "OFF")
