#!/usr/bin/env bash
# Solves a generated problem with the program in the given build folder, on the GPU if there is one.
set -euo pipefail

linrail=$1/bin/linrail
matrix=$1/demo.mtx

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

device=cpu
if "$linrail" info --device cuda >/dev/null 2>&1; then
    device=cuda
fi

show "$linrail" info
show "$linrail" generate elasticity 20 -o "$matrix"
show "$linrail" solve "$matrix" --device "$device"
