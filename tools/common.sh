# Shared by the scripts in this folder.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

say() { printf '==> %s\n' "$*"; }

die() {
    printf '%s\n' "$*" >&2
    exit 1
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

apt_as_root() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends "$@"
}

# Sets apt_options, with which apt reads the lists in FOLDER/sources and keeps all it fetches in FOLDER.
private_apt() {
    mkdir -p "$1/sources" "$1/lists/partial"
    # shellcheck disable=SC2034 # For the caller.
    apt_options=(-q -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$1/sources"
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" -o APT::Sandbox::User="$(id -un)")
}

# The mirror from which this machine has Debian's packages, or else Debian's own.
debian_mirror() {
    local mirror
    # shellcheck disable=SC2016 # The variable is apt's.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    echo "${mirror:-http://deb.debian.org/debian}"
}

# Runs a command with its output in build/logs/NAME.log, and shows the end of that if it fails.
logged() {
    local log=$build/logs/$1.log
    shift
    mkdir -p "${log%/*}"
    "$@" >"$log" 2>&1 && return
    tail -n 30 "$log" >&2
    die "This step failed. All of its output is in $log"
}

# Installs those of the Debian packages that are missing. Without apt, the user has been told what to install.
install_packages() {
    has_apt || return 0
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    logged apt apt_as_root update
    logged apt apt_as_root install "${missing[@]}"
}

is_packaged() {
    has_apt && logged apt apt_as_root update && [[ -n $(apt-cache madison "$1") ]]
}

# Builds the project in build/NAME with the given Meson options.
meson_build() {
    local name=$1
    shift
    if [[ ! -f $build/$name/build.ninja ]]; then
        logged "$name" meson setup "$@" "$build/$name" "$root"
    elif (($#)); then
        logged "$name" meson configure "$@" "$build/$name"
    fi
    logged "$name" ninja -C "$build/$name"
}

# Registers the filters in the FFmpeg tree SOURCE and makes TARGETS in FOLDER, against the libquell in build/LIBRARY.
# The remaining arguments go to configure, which runs again only when they or the list of filters change.
ffmpeg_build() {
    local source=$1 folder=$2 library=$3 targets recipe
    read -r -a targets <<<"$4"
    shift 4
    "$root/tools/register" "$source"
    mkdir -p "$folder"
    recipe="$source $* $(cksum <"$source/configure")"
    if [[ ! -f $folder/recipe || $(<"$folder/recipe") != "$recipe" ]]; then
        say "Building ${targets[*]}, which takes a few minutes the first time"
        rm -f "$folder/recipe"
        logged configure env -C "$folder" PKG_CONFIG_PATH="$build/$library/meson-uninstalled:${PKG_CONFIG_PATH:-}" \
            "$source/configure" "$@" --enable-libquell --disable-doc --disable-debug
        printf '%s\n' "$recipe" >"$folder/recipe"
    fi
    logged make make -C "$folder" -j "$(nproc)" "${targets[@]}"
}

# The Python that sees the system's packages.
system_python() { if has_apt; then /usr/bin/python3 "$@"; else python3 "$@"; fi; }

# Runs one of the scripts in tests/bench, which need NumPy.
run_bench_script() {
    install_packages python3-numpy
    system_python "$root/tests/bench/$1" "${@:2}"
}

# Sets up, unless the user had to do that with a source folder of their own and has.
set_up() {
    if has_apt || [[ ! -x $build/quell ]]; then
        "$root/tools/setup"
    fi
}
