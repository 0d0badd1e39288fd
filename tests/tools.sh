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
