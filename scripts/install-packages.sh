#!/usr/bin/env bash
# Installs what is missing of the named groups of packages, on Debian or Ubuntu.
# If it cannot, it says so and lets the build go on: the libraries may have come from elsewhere.
set -euo pipefail

# PACKAGE:PROGRAM is not needed if the program is on the PATH, wherever it came from.
declare -A groups=(
    [build]="gcc:cc libc6-dev cmake:cmake ninja-build:ninja libopenblas-dev libsuitesparse-dev zlib1g-dev libhdf5-dev libdeflate-dev"
    [mpi]="libopenmpi-dev:mpicc openmpi-bin:mpiexec"
    [test]="g++:c++ libcmocka-dev pkg-config:pkg-config python3:python3 python3-venv"
    [package]="dpkg-dev:dpkg-shlibdeps file:file"
    [lint]="clang-format:clang-format clang-tidy:clang-tidy libomp-dev shellcheck:shellcheck git:git python3-dev r-base-core"
    [r]="r-base-core make:make r-cran-matrix r-cran-testthat r-cran-remotes r-cran-lintr r-cran-seuratobject r-bioc-singlecellexperiment"
    [ci]="ccache:ccache"
)

is_present() {
    if [[ $1 == *:* ]]; then
        command -v "${1#*:}" >/dev/null
    else
        dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
    fi
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed; docs/building.md lists what is needed."
    exit 0
fi

missing=()
for group in "$@"; do
    for need in ${groups[$group]}; do
        is_present "$need" || missing+=("${need%:*}")
    done
done
((${#missing[@]} > 0)) || exit 0

echo "Installing missing packages with apt-get: ${missing[*]}"
apt_get update || echo "apt-get update failed; trying the package lists at hand." >&2
if ! apt_get install --yes --no-install-recommends "${missing[@]}"; then
    echo "Going on without them. If the build fails, run as root: apt-get install ${missing[*]}" >&2
fi
