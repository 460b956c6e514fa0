#!/usr/bin/env bash
# Measures the share of the lines of src/ and io/ that the tests run, and fails under 95%.
# Usage: coverage.sh [--more PATTERN] [CMAKE_OPTION...]
# With --more, only the tests whose names match are run, and add to the earlier counts.
# BUILD names the folder, which gets the list of missed lines, and JOBS the number of parallel jobs.
set -euo pipefail
cd "$(dirname "$0")/.."

least_percent=95
build=${BUILD:-build/coverage}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
tools=$build/coverage-tools
pattern=
if [[ ${1:-} == --more ]]; then
    pattern=${2:?--more needs a pattern}
    shift 2
fi

[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check gcovr==8.9

if [[ ! -e $build/CMakeCache.txt ]]; then
    command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja
    set -- -DLINRAIL_TEST_PYTHON="$(scripts/test-python.sh build/test-packages)" "$@"
fi
cmake -S . -B "$build" --log-level=NOTICE -DLINRAIL_TESTS=ON -DLINRAIL_COVERAGE=ON \
    -DLINRAIL_CUDA=OFF -DLINRAIL_HDF5=ON -DLINRAIL_MPI=ON \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=--coverage "$@"
cmake --build "$build" --parallel "$jobs"

# The notes of a source that was renamed or removed outlive it.
find "$build" -name '*.gcno' | while IFS= read -r notes; do
    stem=${notes%.gcno}
    grep -qF "${stem##*/CMakeFiles/}.o" "$build/compile_commands.json" || rm -f "$stem".gc{no,da}
done

[[ -n $pattern ]] || find "$build" -name '*.gcda' -delete
# The tests of the installed package link programs of their own, without the counters' library.
status=0
export OMP_WAIT_POLICY=passive LINRAIL_TEST_LONG=1
ctest --test-dir "$build" --parallel "$jobs" --output-on-failure \
    --no-tests=error --tests-regex "${pattern:-.}" --exclude-regex '^package\.' || status=$?

"$tools/bin/gcovr" --filter src/ --filter io/ -j "$jobs" --merge-mode-functions merge-use-line-min \
    --json "$build/coverage.json" --txt "$build/missed.txt" "$build"

# summarize NAME FILTER: prints a share, and fails if it is too low.
# gcovr deletes an output before it writes it, so that must never be a device.
summarize() {
    printf '%-9s' "$1"
    "$tools/bin/gcovr" --add-tracefile "$build/coverage.json" --filter "$2" \
        --txt "$build/summary.txt" --txt-summary --fail-under-line "$least_percent" | grep '^lines'
}

summarize src/ src/ || status=1
summarize io/ io/ || status=1
summarize together '(src|io)/' || status=1
echo "The missed lines are in $build/missed.txt"
exit "$status"
