#!/usr/bin/env bash
# Runs every formatter and linter, and fails at the end if any of them objected.
# Usage: lint.sh BUILD_FOLDER JOBS, with the folder configured to build the tests.
set -euo pipefail

build=$1
jobs=$2
python_tools=$build/lint-tools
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
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" clang-tidy -p "$build" --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

git rev-parse --is-inside-work-tree >/dev/null
[[ -x $python_tools/bin/pip ]] || python3 -m venv "$python_tools"
"$python_tools/bin/pip" install --quiet --disable-pip-version-check -r scripts/lint-requirements.txt

check clang-format '*.c' '*.h' '*.cu' '*.cuh' -- clang-format --dry-run --Werror
check shellcheck '*.sh' .ci/run -- shellcheck
check "ruff check" '*.py' -- "$python_tools/bin/ruff" check --quiet
check "ruff format" '*.py' -- "$python_tools/bin/ruff" format --quiet --diff
check mypy '*.py' ':!tests/' -- "$python_tools/bin/mypy"
check clang-tidy '*.c' -- tidy

if ((${#failed[@]} > 0)); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
