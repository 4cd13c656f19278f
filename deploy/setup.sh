# shellcheck shell=bash
# The set-up that deploy/up, tests/run and .ci/run share. They source this file.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${LAPSE_BUILD:-$root/build}")
venv=$root/build/venv
unpacked=$root/build/unpacked

# GCC needs make to spread link-time optimisation over the cores.
build_packages=(gcc libc6-dev make cmake ninja-build pkg-config protobuf-c-compiler libprotobuf-c-dev
                libevent-dev libssl-dev libxxhash-dev libjemalloc-dev libhiredis-dev
                liblua5.1-0-dev lua-cjson-dev lua-bitop-dev liblzf-dev)
# redis-tools holds the real Redis that tests compare with. Unlike redis-server, it starts no service.
test_packages=(libcmocka-dev python3-venv redis-tools openssl iproute2 groff-base tzdata)

say() {
    printf '==> %s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
        return 1
    fi
    say "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# unpack_program NAME [PACKAGE]: takes the program out of the package of that name, which would start a
# service if it were installed. PACKAGE has the program in releases that have no such package.
unpack_program() {
    PATH=$unpacked/usr/bin:$PATH command -v "$1" >/dev/null && return
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so put this on your PATH yourself: $1"
        return
    fi
    say "Unpacking $1 into $unpacked"
    mkdir -p "$unpacked"
    apt-cache show "$1" &>/dev/null || as_root apt-get update -qq
    local package=$1
    [[ $(apt-cache show "$1" 2>/dev/null) ]] || package=${2:-$1}
    env --chdir="$unpacked" apt-get download -qq -o APT::Sandbox::User=root "$package"
    dpkg-deb --extract "$unpacked/$package"_*.deb "$unpacked"
    rm "$unpacked/$package"_*.deb
}

# Installs all that the tests need, the pinned Python packages too.
install_test_tools() {
    install_packages "${build_packages[@]}" "${test_packages[@]}" "$@"
    unpack_program prometheus-redis-exporter
    unpack_program promtool prometheus
    cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" && return
    say "Installing the Python packages into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$root/tests/requirements.txt"
    cp "$root/tests/requirements.txt" "$venv/"
}

# configure [CMAKE_OPTION...]
configure() {
    # Unlike -G, the variable lets a folder that exists keep its generator.
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" --log-level=WARNING "$@"
}

# compile [TARGET...]
compile() {
    say "Building in $build"
    cmake --build "$build" --parallel "$(nproc)" --target "${@:-all}"
}
