"""A real Slurm with made-up nodes, from a root that unpack_slurm in tests/tools.sh has made.

It has a network namespace of its own, so only slurmrestd's unix socket can be reached from outside.
No node has a slurmd, so a node that Slurm powers up or reboots never comes back by itself.
"""

import contextlib
import http.client
import json
import os
import re
import shlex
import socket
import subprocess

from rig import TOOLS, Process, run, wait_until

RELEASES = {"22.05": TOOLS / "slurm-bookworm", "24.11": TOOLS / "slurm-trixie"}
USERS = {"root": 0, "ibwatch": 4242, "alice": 4243, "bob": 4244}
INSIDE = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LD_LIBRARY_PATH": ""}
SETTINGS = """\
ClusterName=test
SlurmctldHost=ctl(127.0.0.1)
SlurmUser=root
AuthAltTypes=auth/jwt
AuthAltParameters=jwt_key=/etc/slurm/jwt.key
StateSaveLocation=/run/state
SlurmctldPidFile=/run/slurmctld.pid
SlurmdTimeout=0
MessageTimeout=3
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
MpiDefault=none
SelectType=select/cons_tres
SuspendProgram=/bin/true
ResumeProgram=/bin/true
RebootProgram=/bin/true
SuspendTime=86400
SuspendTimeout=2
ResumeTimeout=600
SlurmctldParameters=reboot_from_controller,power_save_interval=1
NodeName={nodes} NodeAddr=127.0.0.1 CPUs=1 State=IDLE
PartitionName=all Nodes=ALL Default=YES
"""
# The mounts are private to the namespace, which lasts until this shell's input is closed.
PREPARE = """\
ip link set lo up
ip address add 192.0.2.1/32 dev lo  # getaddrinfo() wants an address that is not loopback's
hostname ctl
mount --bind -o ro "$0/usr" usr
mount --rbind /dev dev
mount -t proc proc proc
echo ready
read -r _
"""


class Slurm(contextlib.ExitStack):
    def __init__(self, folder, release, nodes, settings=""):
        super().__init__()
        self.folder, self.release, self.nodes = folder, release, nodes
        self.root = folder / "slurm"
        self.socket = self.root / "run/rest/socket"
        self.controller = None
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.furnish()
            self.configure(settings)
            self.holder = self.enter_context(Process(
                folder, "unshare", "--net", "--mount", "--uts", "sh", "-ec", PREPARE,
                RELEASES[release], cwd=self.root, stdin=subprocess.PIPE))
            self.callback(self.holder.process.stdin.close)
            self.holder.wait_for_log("ready")
            self.start("munged", "--foreground")
            wait_until((self.root / "run/munge/munge.socket.2").exists, "munged")
            self.start_controller()
            on_failure.pop_all()

    def furnish(self):
        for name in ("usr", "dev", "proc", "tmp", "etc/slurm", "etc/munge", "run/munge",
                     "run/state", "run/rest", "var/lib/munge", "var/log/munge"):
            (self.root / name).mkdir(parents=True)
        for name in "bin", "sbin", "lib", "lib64":
            (self.root / name).symlink_to(f"usr/{name}")
        (self.root / "var/run").symlink_to("/run")
        os.chown(self.socket.parent, USERS["ibwatch"], USERS["ibwatch"])
        texts = {
            "passwd": "".join(f"{name}:x:{id}:{id}::/:/bin/sh\n" for name, id in USERS.items()),
            "group": "".join(f"{name}:x:{id}:\n" for name, id in USERS.items()),
            "hosts": "127.0.0.1 localhost ctl\n",
            "nsswitch.conf": "hosts: files\npasswd: files\ngroup: files\n"}
        for name, text in texts.items():
            (self.root / "etc" / name).write_text(text)
        for key in self.root / "etc/munge/munge.key", self.root / "etc/slurm/jwt.key":
            key.touch(0o600)
            key.write_bytes(os.urandom(64))

    def configure(self, settings="", topology=None):
        """For the next start of the controller."""
        if topology is not None:
            (self.root / "etc/slurm/topology.conf").write_text(topology)
            settings += "TopologyPlugin=topology/tree\n"
        (self.root / "etc/slurm/slurm.conf").write_text(
            SETTINGS.format(nodes=self.nodes) + settings)

    def inside(self, program, user="root"):
        return ["nsenter", f"--target={self.holder.process.pid}", "--net", "--mount", "--uts",
                "chroot", f"--userspec={user}:{user}", "--groups=", str(self.root), program]

    def start(self, program, *arguments, user="root", env=None):
        return self.enter_context(Process(self.folder, *self.inside(program, user), *arguments,
                                          env={**INSIDE, **(env or {})}))

    def run(self, program, *arguments, user="root", **options):
        return run(*self.inside(program, user), *arguments, env=INSIDE, **options).stdout

    def start_controller(self):
        """In place of the one that runs, and with none of its jobs or nodes' states."""
        if self.controller:
            self.controller.stop()
        self.controller = self.start("slurmctld", "-D", "-i", "-c")
        self.controller.wait_for_log("Running as primary controller")
        self.run("scontrol", "ping")

    def start_rest(self):
        """Returns the value for jobs.slurmrestd. The plugins for accounting would need slurmdbd."""
        self.start("slurmrestd", "-a", "rest_auth/jwt",
                   "-s", "v0.0.38" if self.release == "22.05" else "slurmctld",
                   "unix:/run/rest/socket", user="ibwatch",
                   env={"SLURM_JWT": "daemon",
                        "SLURMRESTD_SECURITY": "disable_unshare_sysv,disable_unshare_files"})
        wait_until(self.socket.exists, "slurmrestd")
        return f"unix:{self.socket}"

    def token(self, user="ibwatch", seconds=3600):
        """As scontrol prints it, with SLURM_JWT= in front."""
        return self.run("scontrol", "token", f"username={user}", f"lifespan={seconds}")

    def get(self, what):
        """What slurmrestd says of jobs or nodes."""
        with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(self.socket))
            connection.request(
                "GET", f"/slurm/v0.0.{38 if self.release == '22.05' else 42}/{what}",
                headers={"X-SLURM-USER-NAME": "ibwatch",
                         "X-SLURM-USER-TOKEN": self.token().strip().removeprefix("SLURM_JWT=")})
            return json.load(connection.getresponse())[what]

    def allocate(self, nodes, user, name):
        """Starts a job that runs nothing, and returns its ID."""
        self.run("salloc", "--no-shell", f"--job-name={name}", f"--nodelist={nodes}", user=user)
        return int(self.run("squeue", "--noheader", f"--name={name}", "--format=%i"))

    def update(self, nodes, *changes):
        self.run("scontrol", "update", f"NodeName={nodes}", *changes)

    def state(self, node):
        """The base state and the flags, such as {"IDLE", "DRAIN"}."""
        found = re.search(r" State=(\S+)", self.run("scontrol", "show", "node", node))
        return set(found[1].split("+"))

    def hostnames(self, hostlist):
        return self.run("scontrol", "show", "hostnames", hostlist).split()

    def lend(self, *programs):
        """Returns a folder for PATH, through which a script outside can run these programs."""
        folder = self.folder / "slurm-bin"
        folder.mkdir()
        for program in programs:
            (folder / program).write_text(
                f"#!/bin/sh\nPATH={INSIDE['PATH']} LD_LIBRARY_PATH= "
                f'exec {shlex.join(self.inside(program))} "$@"\n')
            (folder / program).chmod(0o755)
        return folder
