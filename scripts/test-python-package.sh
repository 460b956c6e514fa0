#!/usr/bin/env bash
# Installs the Python package outside the checkout, from a wheel that is built from its source
# archive and from the last commit's git URL. Runs the first example with each, and then the tests.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
export OMP_WAIT_POLICY=passive

python=$(scripts/test-python.sh "${TEST_PACKAGES:-build/test-packages}")
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT

install_in() {
    "$python" -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation \
        --no-cache-dir --target "$work/$1" "$2"
}

run_first_example() {
    awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' docs/python.md \
        >"$work/$1.py"
    PYTHONPATH=$work/$1 "$python" "$work/$1.py"
}

from_wheel() {
    "$python" -m build --no-isolation --outdir "$work/dist" .
    install_in wheel "$work"/dist/*.whl
    run_first_example wheel
}

# The wheel shows that the plug-in goes along, so this build saves its time.
from_git() {
    LINRAIL_CMAKE_FLAGS="${LINRAIL_CMAKE_FLAGS:-} -DLINRAIL_CUDA=OFF" \
        install_in git "git+file://$root@$(git rev-parse HEAD)"
    run_first_example git
}

# finish NAME PROCESS: shows the installation's output only if it failed.
finish() {
    if ! wait "$2"; then
        cat "$work/$1.log"
        echo "Installing from $1 failed." >&2
        exit 1
    fi
    echo "Installed from $1, and ran the first example (at $SECONDS s)"
}

from_wheel >"$work/wheel.log" 2>&1 &
finish wheel $!
if command -v nvcc >/dev/null && [[ ${LINRAIL_CMAKE_FLAGS:-} != *LINRAIL_CUDA=OFF* ]]; then
    test -s "$work/wheel/linrail/lib/liblinrail_cuda.so"
fi

# After the wheel, so that a compiler cache is warm, and beside the tests.
from_git >"$work/git.log" 2>&1 &
git_process=$!
PYTHONPATH=$work/wheel "$python" -m pytest --quiet -p no:cacheprovider --basetemp "$work/tests"
finish git "$git_process"
