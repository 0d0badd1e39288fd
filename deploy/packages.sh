# shellcheck shell=bash
# Gets Debian or Ubuntu packages for deploy/quickstart and tests/run.
#
# Compilers and libraries are installed. Anything that carries a service is only unpacked into a
# private folder: once installed, opensm would join the machine's fabric as a subnet manager, and
# snmpd and Prometheus would start listening.

# shellcheck disable=SC2034  # read by the scripts that source this file
build_packages=(
    gcc libc6-dev make cmake pkg-config python3
    libmicrohttpd-dev libgnutls28-dev libcrypt-dev libconfig-dev zlib1g-dev
    libibumad-dev libibmad-dev libsnmp-dev libjansson-dev
)
# Debian has three builds of it, and installing one would remove another.
pkg-config --exists libcurl 2>/dev/null || build_packages+=(libcurl4-gnutls-dev)

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root or sudo: $*" >&2
        return 1
    fi
}

update_package_lists() {
    [ -n "${package_lists_updated:-}" ] || as_root apt-get update -qq
    package_lists_updated=yes
}

# install_packages NAME...
install_packages() {
    local name missing=()

    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here; assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    for name in "$@"; do
        dpkg-query -W -f '${Status}\n' "$name" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}"
    update_package_lists
    # needrestart, which Ubuntu runs after every install, would restart services.
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# extract_packages FOLDER NAME...: exactly these packages; no package script runs.
extract_packages() {
    local folder=$1 downloads deb
    shift
    downloads=$folder/.downloads
    rm -rf "$downloads"
    mkdir -p "$downloads"
    (cd "$downloads" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$@")
    for deb in "$downloads"/*.deb; do
        dpkg-deb -x "$deb" "$folder"
    done
    rm -r "$downloads"
}

# unpack_packages FOLDER NAME...: these packages and what the machine lacks to run them.
unpack_packages() {
    local folder=$1 name wanted=() lacking
    shift
    for name in "$@"; do
        [ -e "$folder/.unpacked/$name" ] || wanted+=("$name")
    done
    [ ${#wanted[@]} -gt 0 ] || return 0
    echo "Unpacking ${wanted[*]} into $folder"
    update_package_lists
    lacking=$(apt-get install --simulate --no-install-recommends "${wanted[@]}" |
        awk '$1 == "Inst" { print $2 }')
    # shellcheck disable=SC2046,SC2086  # package names hold no spaces
    extract_packages "$folder" $(printf '%s\n' "${wanted[@]}" $lacking | sort -u)
    mkdir -p "$folder/.unpacked"
    (cd "$folder/.unpacked" && touch "${wanted[@]}")
}
