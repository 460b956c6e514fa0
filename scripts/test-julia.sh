#!/usr/bin/env bash
# Installs the Julia package outside the checkout, from a tarball and from git's HEAD, runs the
# manual's first example with each, and runs the tests. It takes $JULIA, or the julia on the PATH,
# or installs conda-forge's.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD

julia=${JULIA:-$(command -v julia || echo "$checkout/build/julia-runtime/bin/julia")}
if [[ -z ${JULIA:-} && ! -x $julia ]]; then
    echo "Installing Julia in build/julia-runtime"
    micromamba create --yes --quiet --prefix build/julia-runtime --channel conda-forge julia=1.12
fi

scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
unset LINRAIL_LIBRARY JULIA_PROJECT JULIA_LOAD_PATH
export OMP_WAIT_POLICY=passive JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=

# run_julia PLACE ARGUMENT...: with that place's own depot. Interpreting is faster than compiling
# for code that runs once.
run_julia() {
    local place=$scratch/$1
    shift
    JULIA_DEPOT_PATH=$place/depot: "$julia" --startup-file=no --project="$place/project" "$@"
}
interpret=(-O0 --compile=min)

first_example() {
    awk '/^```julia$/ { inside = 1; next } inside && /^```$/ { exit } inside' docs/julia.md
}

# With no registry at all, Pkg would try to download one.
prepare() {
    local registry=$scratch/$1/depot/registries/Empty
    mkdir -p "$registry"
    printf 'name = "Empty"\nuuid = "%s"\n[packages]\n' 1c0c7f0e-4a55-4a0c-9d3b-6f1f6f0d2b11 \
        >"$registry/Registry.toml"
}

install_tarball() {
    prepare tarball
    tar -xf "$(bindings/julia/tools/bundle.sh "$scratch")" -C "$scratch/tarball"
    run_julia tarball "${interpret[@]}" \
        -e 'import Pkg; Pkg.develop(path = ARGS[1]); Pkg.build("Linrail")' "$scratch/tarball/Linrail"
}

test_tarball() {
    run_julia tarball bindings/julia/test/runtests.jl allocation
    run_julia tarball "${interpret[@]}" --threads=2 bindings/julia/test/runtests.jl \
        direct triangular krylov qr rows safety manual
}

install_from_git() {
    prepare git
    git init --quiet --bare --initial-branch=main "$scratch/origin"
    git -C "$scratch/origin" fetch --quiet --update-shallow "$checkout" HEAD:main
    run_julia git "${interpret[@]}" \
        -e 'import Pkg; Pkg.add(url = ARGS[1], subdir = "bindings/julia")' "file://$scratch/origin"
}

# One build after the other, so that the second finds the first in a compiler cache.
install_tarball
test_tarball >"$scratch/tests.log" 2>&1 &
tests=$!
install_from_git
# The example names Linrail first, so this is the other order of loading.
run_julia git "${interpret[@]}" -e 'using SparseArrays, LinearAlgebra' -e "$(first_example)"
run_julia tarball "${interpret[@]}" -e "$(first_example)"

status=0
wait "$tests" || status=$?
cat "$scratch/tests.log"
exit "$status"
