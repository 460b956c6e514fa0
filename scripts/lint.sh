#!/usr/bin/env bash
# Runs every formatter and linter, and fails at the end if any of them objected.
# Usage: lint.sh BUILD_FOLDER JOBS, with the folder configured to build the tests.
set -euo pipefail

build=$1
jobs=$2
tools=$build/lint-tools
failed=()

# check NAME PATTERN... -- COMMAND...: runs the command on the project's files that match.
check() {
    local name=$1 patterns=() files=()
    shift
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    shift
    echo "== $name"
    mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "${patterns[@]}")
    if ((${#files[@]} > 0)); then
        "$@" "${files[@]}" || failed+=("$name")
    fi
}

tidy() {
    # Clang before version 18 stops at this flag of GCC's, which has no bearing on the checks.
    sed 's/ -fcx-limited-range//' "$build/compile_commands.json" >"$tools/compile_commands.json"
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" clang-tidy -p "$tools" --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# The packages and benchmarks compile their own C, against Python's and R's headers.
tidy_alone() {
    local python_headers
    python_headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')
    printf '%s\0' "$@" | xargs -0 -I FILE -P "$jobs" clang-tidy --quiet FILE -- -std=gnu11 -fopenmp \
        -Iinclude -isystem "$python_headers" -isystem /usr/share/R/include 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

git rev-parse --is-inside-work-tree >/dev/null
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check -r scripts/lint-requirements.txt

check clang-format '*.c' '*.h' '*.cu' '*.cuh' -- clang-format --dry-run --Werror
check shellcheck '*.sh' .ci/run bindings/r/{configure,cleanup} -- shellcheck
check "ruff check" '*.py' -- "$tools/bin/ruff" check --quiet
check "ruff format" '*.py' -- "$tools/bin/ruff" format --quiet --diff
check mypy '*.py' ':!tests/' -- "$tools/bin/mypy"
elsewhere=(':!bindings/' ':!bench/')
grep -q launch_log.c "$build/compile_commands.json" || elsewhere+=(':!tests/kernels/') # needs CUPTI
check clang-tidy '*.c' "${elsewhere[@]}" -- tidy
check "clang-tidy outside CMake" 'bindings/*.c' 'bench/*.c' ':!bench/mpi_direct.c' -- tidy_alone
check "clang-tidy of the MPI benchmark" bench/mpi_direct.c -- tidy

if ((${#failed[@]} > 0)); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
