#!/usr/bin/env bash
# Prints the path of a Python with the tests' packages, which it installs in FOLDER if need be.
# If it cannot, it prints the system's Python, and the tests that lack a package skip.
# Usage: test-python.sh FOLDER
set -euo pipefail

folder=$(realpath --canonicalize-missing "$1")
requirements=$(dirname "$0")/test-requirements.txt
installed=$folder/installed.txt

# Most modules are never imported, so they are compiled on first use.
install_packages() {
    echo "Installing the tests' Python packages in $folder"
    python3 -m venv "$folder" &&
        "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-deps \
            --only-binary :all: --retries 2 -r "$requirements" &&
        cp "$requirements" "$installed"
}

if cmp --silent "$requirements" "$installed" || install_packages >&2; then
    echo "$folder/bin/python"
else
    echo "Going on without them; the tests that need them will skip." >&2
    command -v python3
fi
