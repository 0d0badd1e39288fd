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
    libibumad-dev libibmad-dev libibverbs-dev libsnmp-dev libjansson-dev libsqlite3-dev libcsv-dev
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

installed_packages() {
    dpkg-query -W -f '${db:Status-Status} ${Architecture} ${Package}\n' |
        awk -v own="$(dpkg --print-architecture)" \
            '$1 == "installed" && ($2 == own || $2 == "all") { print $3 }'
}

# has_apt NAME...: if not, it says that these packages are left to the user.
has_apt() {
    command -v apt-get >/dev/null && return
    echo "No apt-get here; assuming that the equivalents of these are installed: $*" >&2
    return 1
}

# install_packages NAME...
install_packages() {
    local name installed missing=()

    has_apt "$@" || return 0
    installed=$(installed_packages)
    for name in "$@"; do
        grep -qxF "$name" <<<"$installed" || missing+=("$name")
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

# is_unpacked FOLDER NAME INSTALLED: a package's mark lists the installed packages that it relies
# on, as it has to be unpacked again when one of them is removed.
is_unpacked() {
    [ -e "$1/.unpacked/$2" ] && ! grep -qvxFf <(echo "$3") "$1/.unpacked/$2"
}

# link_installed_parts FOLDER NAME: a program such as QEMU looks for its modules and firmware beside
# itself, so those that are installed get links there. The loader finds libraries without help.
link_installed_parts() {
    local folder=$1 part file
    for part in $(apt-cache depends --important "$2" | awk '/Depends: / && $2 !~ /^lib/ { print $2 }'); do
        grep -qxF "$part" "$folder/.unpacked/$2" || continue
        while read -r file; do
            [ ! -f "$file" ] || [ -e "$folder$file" ] || cp -sf --parents "$file" "$folder"
        done < <(dpkg-query -L "$part" | grep -E '^/usr/(lib|share)/' | grep -vE '/(doc|man|locale)/')
    done
}

# unpack_packages FOLDER NAME...: what the machine lacks of these packages and their dependencies.
# An installed one is left alone: it may be a vendor's build, which apt cannot download.
# deploy/toolbox.py finds a file in either place.
unpack_packages() {
    local folder=$1 name installed wanted=() lacking
    shift
    has_apt "$@" || return 0
    installed=$(installed_packages)
    for name in "$@"; do
        grep -qxF "$name" <<<"$installed" || is_unpacked "$folder" "$name" "$installed" ||
            wanted+=("$name")
    done
    [ ${#wanted[@]} -gt 0 ] || return 0
    echo "Unpacking ${wanted[*]} into $folder"
    update_package_lists
    lacking=$(apt-get install --simulate --no-install-recommends "${wanted[@]}" |
        awk '$1 == "Inst" { print $2 }')
    # shellcheck disable=SC2046,SC2086  # package names hold no spaces
    extract_packages "$folder" $(printf '%s\n' "${wanted[@]}" $lacking | sort -u)
    mkdir -p "$folder/.unpacked"
    for name in "${wanted[@]}"; do
        comm -12 <(apt-cache depends --recurse --important "$name" | sort -u) \
            <(sort <<<"$installed") >"$folder/.unpacked/$name"
        link_installed_parts "$folder" "$name"
    done
}
