# shellcheck shell=bash
# The servers and tools that the tests and the benchmark run, unpacked under build/tools.

# shellcheck source=deploy/packages.sh
. deploy/packages.sh

tools=$PWD/build/tools

# Debian's build does not start without its two templates in their usual place.
unpack_alertmanager() {
    local templates=/usr/share/prometheus/alertmanager
    unpack_packages "$tools" prometheus-alertmanager
    [ -e $templates/default.tmpl ] || as_root install -D -m 644 -t $templates "$tools$templates"/*.tmpl
}

# Debian's net-snmp lacks SNMPv2-SMI, -TC and -CONF, which every MIB imports; this package has them.
unpack_base_mibs() {
    [ ! -e "$tools/mibs" ] || return 0
    update_package_lists
    extract_packages "$tools/erlang" erlang-snmp
    mkdir "$tools/erlang/mibs"
    cp "$tools"/erlang/usr/lib/erlang/lib/snmp-*/mibs/SNMPv2-{SMI,TC,CONF}.mib "$tools/erlang/mibs"
    mv "$tools/erlang/mibs" "$tools/mibs"
    rm -r "$tools/erlang"
}

# A bare Debian 12, to install into, and to build images on.
make_base_root() {
    [ ! -e "$tools/base.tar" ] || return 0
    install_packages mmdebstrap
    echo "Making $tools/base.tar"
    as_root mmdebstrap --quiet --variant=apt --format=tar bookworm "$tools/base.tar.new"
    mv "$tools/base.tar.new" "$tools/base.tar"
}

# The headers come with the kernel, as a module loads only into the release that it was built for.
unpack_kernel() {
    local image headers
    unpack_packages "$tools" perftest
    [ ! -e "$tools/kernel/.unpacked-with-headers" ] || return 0
    update_package_lists
    image=$(apt-cache depends linux-image-amd64 2>/dev/null | awk '/Depends/ { print $2; exit }') || true
    # The test that boots it says that it is skipped.
    [ -n "$image" ] && [ "$(uname -m)" = x86_64 ] || return 0
    headers=${image/image/headers}
    unpack_packages "$tools" qemu-system-x86 busybox-static iproute2 ethtool rdmacm-utils \
        ibverbs-providers libelf1
    echo "Unpacking $image and its headers into $tools/kernel"
    rm -rf "$tools/kernel"
    # shellcheck disable=SC2046  # package names hold no spaces
    extract_packages "$tools/kernel" "$image" "$headers" \
        $(apt-cache depends "$headers" | awk '/Depends: linux-(headers|kbuild)/ { print $2 }')
    touch "$tools/kernel/.unpacked-with-headers"
}

# use_release SUITE FOLDER: sets `release_options`, which make apt-get see only that release of Debian.
# Its package lists are kept in FOLDER, apart from the machine's. Sets none where apt has no Debian.
use_release() {
    local work=$2 mirror
    release_options=()
    update_package_lists
    # shellcheck disable=SC2016  # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [ -n "$mirror" ] || return 0
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,parts,cache/archives/partial}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
        >"$work/list"
    touch "$work/status"
    release_options=(-o Dir::Etc::sourcelist="$work/list" -o Dir::Etc::sourceparts="$work/parts"
        -o Dir::State::lists="$work/lists" -o Dir::State::status="$work/status"
        -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)")
    apt-get update -qq "${release_options[@]}"
}

# Debian 12's mstflint cannot read registers in-band, so Debian 13's comes with its own C libraries.
unpack_mstflint() {
    local work=$tools/mstflint.new
    [ ! -e "$tools/mstflint" ] || return 0
    use_release trixie "$work"
    # The test that needs it says that it is skipped.
    [ ${#release_options[@]} -gt 0 ] || return 0
    echo "Unpacking mstflint into $tools/mstflint"
    extract_packages "$work/root" "${release_options[@]}" {mstflint,libc6,libstdc++6,libgcc-s1}/trixie
    mv "$work/root" "$tools/mstflint"
    rm -r "$work"
}

# unpack_slurm SUITE: that release's Slurm with all that it needs, as a root to run it in.
unpack_slurm() {
    local root=$tools/slurm-$1 folder deb program
    local work=$root.new
    [ ! -e "$root" ] || return 0
    use_release "$1" "$work"
    # The tests that need it say that they are skipped.
    [ ${#release_options[@]} -gt 0 ] || return 0
    echo "Unpacking Slurm into $root"
    apt-get install --download-only -qq -y --no-install-recommends "${release_options[@]}" \
        slurmctld slurmrestd slurm-client slurm-wlm-jwt-plugin munge dash coreutils >/dev/null
    for folder in bin sbin lib lib64; do
        mkdir -p "$work/root/usr/$folder"
        ln -s "usr/$folder" "$work/root/$folder"
    done
    # dpkg-deb -x would replace those links with folders.
    for deb in "$work"/cache/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$work/root"
    done
    # The package scripts would make these links.
    for program in "$work"/root/usr/sbin/*-wlm; do
        ln -s "${program##*/}" "${program%-wlm}"
    done
    mv "$work/root" "$root"
    rm -r "$work"
}
