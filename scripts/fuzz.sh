#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]
# Fuzzes the parsers with libFuzzer under ASan and UBSan, one after another, each for SECONDS of its
# own processor time (default 600). It needs clang with its runtimes, OpenMP's among them, and
# libdeflate. Corpora, logs and findings stay in build/fuzz; to keep a finding as a test, put it into
# tests/fuzz/seeds/TARGET. BUILD names an ordinary build to take the rest of the library from.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(lzf npy market table folder hdf5)
out=$PWD/build/fuzz
core=${BUILD:-$out/core}

build() {
    [[ -f $core/CMakeCache.txt ]] || cmake -S . -B "$core" -DLINRAIL_CUDA=OFF -DLINRAIL_MPI=OFF
    [[ -f $core/liblinrail_core.a ]] || cmake --build "$core" --target linrail_core --parallel
    make -s -f tests/fuzz/Makefile OUT="$out" CORE="$core/liblinrail_core.a" \
        "${targets[@]/#/$out/fuzz_}"
}

processor_seconds() {
    local fields
    read -ra fields <"/proc/$1/stat" && echo $(((fields[13] + fields[14]) / $(getconf CLK_TCK)))
}

# libFuzzer's own limit is of wall time, which says little on a busy machine.
fuzz() {
    local name=$1 used=0 now fuzzer
    local options=(-max_len=2048 -timeout=25 -malloc_limit_mb=64 -print_final_stats=1
        "-artifact_prefix=$out/found/$name-")
    [[ ! -f tests/fuzz/words/$name ]] || options+=("-dict=tests/fuzz/words/$name")
    mkdir -p "$out/corpus/$name" "$out/found" "$out/logs"
    "$out/fuzz_$name" "${options[@]}" "$out/corpus/$name" "tests/fuzz/seeds/$name" \
        2>"$out/logs/$name" &
    fuzzer=$!
    trap 'kill "$fuzzer" 2>/dev/null' INT TERM
    while ((used < seconds)) && now=$(processor_seconds "$fuzzer" 2>/dev/null); do
        used=$now
        sleep 1
    done
    kill -USR1 "$fuzzer" 2>/dev/null || true
    if ! wait "$fuzzer"; then
        echo "$name failed after $used s; see $out/logs/$name" >&2
        return 1
    fi
    echo "$name: $used s," \
        "$(sed -n 's/^stat::number_of_executed_units: *//p' "$out/logs/$name") runs," \
        "$(grep -o 'cov: [0-9]*' "$out/logs/$name" | tail -n 1 | cut -c6-) edges"
}

export OPENBLAS_NUM_THREADS=1
[[ -n ${TMPDIR:-} || ! -w /dev/shm ]] || export TMPDIR=/dev/shm
build
for name in "${targets[@]}"; do
    fuzz "$name"
done
