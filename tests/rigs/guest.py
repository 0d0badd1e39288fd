"""Debian's kernel in QEMU, running this machine's programs from a read-only share of its root."""

import shutil
from collections import Counter
from pathlib import Path

from rig import ENVIRONMENT, ROOT, TOOL_PATH, TOOLS, run, tool

KERNEL = TOOLS / "kernel"
SLOW = 900  # seconds; only so that a hang ends
SHARE = "local,security_model=none,mount_tag="
MODULES = """virtio_pci 9pnet_virtio 9p crc32_generic rdma_rxe rdma_ucm ib_umad veth e1000e
    virtio_blk crc32c_generic ext4 autofs4""".split()

START = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
modprobe bonding max_bonds=0
modprobe -a {" ".join(MODULES)}
"""
# Every script has it.
WAIT_FOR = 'wait_for() { for _ in $(seq 1200); do "$@" && return; sleep 0.1; done; return 1; }\n'
ON_THIS_MACHINE = """mount -t 9p -o trans=virtio,msize=512000,ro,cache=loose host /host
cd /host
mount -t 9p -o trans=virtio out mnt
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs dev dev
mount -t tmpfs run run
chroot . /bin/bash -ex /mnt/guest.sh >mnt/log 2>&1
echo $? >mnt/status
sync
poweroff -f
"""
ON_A_DISK = """mount -t devtmpfs dev /dev
mount -t ext4 /dev/vda /host
mount -t 9p -o trans=virtio out /host/mnt
umount /dev
exec switch_root /host /lib/systemd/systemd --unit=guest.service
"""


def is_available():
    return (KERNEL / ".unpacked-with-headers").exists()


def build_canned_hca(folder):
    """Our own module, which gives the guest an InfiniBand adapter and a subnet behind it."""
    sources = shutil.copytree(ROOT / "tests/rigs/canned_hca", folder / "canned_hca")
    (common,) = KERNEL.glob("usr/src/linux-headers-*-common")
    (configured,) = KERNEL.glob("usr/src/linux-headers-*-amd64")
    # The Makefile of the configured headers would look for the common ones under /usr/src.
    run("make", "-j2", "-C", common, f"O={configured}", f"M={sources}", "modules", timeout=SLOW)
    return sources / "canned_hca.ko"


def driver_calls(before, after):
    """Between two copies of canned_hca's parameter `calls`."""
    earlier, later = (Counter({verb: int(count) for verb, count in
                               map(str.split, path.read_text().splitlines())})
                      for path in (before, after))
    return later - earlier


def module_files(names, available):
    """The modules and all that they depend on."""
    for name in names:
        if path := available.pop(name.replace("-", "_"), None):
            yield path
            depends = path.read_bytes().partition(b"\0depends=")[2].partition(b"\0")[0]
            yield from module_files(depends.decode().split(","), available)


def make_initrd(folder, init):
    (modules,) = KERNEL.glob("**/lib/modules/*")
    tree = folder / "initrd"
    for name in "bin", "dev", "host", f"lib/modules/{modules.name}":
        (tree / name).mkdir(parents=True)
    available = {path.stem.replace("-", "_"): path for path in modules.rglob("*.ko")}
    for path in module_files(["bonding", *MODULES], available):
        shutil.copy(path, tree / "lib/modules" / modules.name)
    shutil.copy(tool("busybox"), tree / "bin")
    (tree / "init").write_text(START + init)
    (tree / "init").chmod(0o755)
    run(tool("busybox"), "depmod", "-b", tree, modules.name)
    run("cpio", "-o", "-H", "newc", "-O", folder / "initrd.cpio", cwd=tree,
        input="\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*"))))
    return folder / "initrd.cpio"


def boot(folder, script, **variables):
    """Runs a bash script as root, and returns the folder that it saw as /mnt."""
    out = folder / "out"
    out.mkdir()
    variables = {
        "TOOLS": TOOLS, "LD_LIBRARY_PATH": ENVIRONMENT["LD_LIBRARY_PATH"],
        "PATH": TOOL_PATH + ":/usr/sbin:/usr/bin:/sbin:/bin",
        **variables,
    }
    exports = "".join(f"export {name}='{value}'\n" for name, value in variables.items())
    (out / "guest.sh").write_text(exports + WAIT_FOR + Path(script).read_text())
    return run_qemu(folder, ON_THIS_MACHINE,
                    "-virtfs", f"{SHARE}host,path=/,readonly=on,multidevs=remap")


def boot_systemd(folder, root, script):
    """The same on a root of its own, with the script as a service."""
    (folder / "out").mkdir()
    (folder / "out/guest.sh").write_text(WAIT_FOR + Path(script).read_text())
    (root / "etc/systemd/system/guest.service").write_text(
        "[Unit]\nWants=multi-user.target\nAfter=multi-user.target\n[Service]\nExecStart=/bin/sh -c "
        "'bash -ex /mnt/guest.sh >/mnt/log 2>&1; echo $? >/mnt/status; sync; poweroff -ff'\n")
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "1G")
    return run_qemu(folder, ON_A_DISK, "-drive", f"file={folder}/disk,format=raw,if=virtio")


def run_qemu(folder, init, *flags):
    out = folder / "out"
    shutil.copy(build_canned_hca(folder), out)
    (kernel,) = KERNEL.glob("boot/vmlinuz-*")
    console = run(
        tool("qemu-system-x86_64"), "-accel", "tcg", "-M", "q35", "-m", "1024", "-nic", "none",
        "-vga", "none", "-nographic", "-no-reboot", "-L", TOOLS / "usr/share/seabios",
        "-kernel", kernel, "-initrd", make_initrd(folder, init),
        "-append", "console=ttyS0 quiet panic=-1",
        "-virtfs", f"{SHARE}out,path={out}", *flags,
        "-device", "pcie-root-port,id=riser,chassis=1,x-speed=16,x-width=16",
        "-device", "e1000e,bus=riser,romfile=", input="", timeout=SLOW, errors="replace").stdout
    assert (out / "status").exists(), console
    assert (out / "status").read_text() == "0\n", (out / "log").read_text()[-4000:]
    return out
