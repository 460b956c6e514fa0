#!/usr/bin/env bash
# Packs the Julia package with a copy of the core, as Linrail-VERSION.tar.gz, and prints its path.
# Usage: bundle.sh FOLDER
set -euo pipefail

folder=$(realpath --canonicalize-missing "${1:?usage: bundle.sh FOLDER}")
cd "$(dirname "$0")/../../.."
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' bindings/julia/Project.toml)
bundle=$folder/Linrail-$version.tar.gz

mkdir -p "$folder"
git ls-files -z -- bindings/julia ':!bindings/julia/tools' \
    CMakeLists.txt LICENSE backends cli cmake include io src |
    tar --create --gzip --file "$bundle" --null --files-from - \
        --transform 's,^,Linrail/deps/core/,' \
        --transform 's,^Linrail/deps/core/bindings/julia/,Linrail/,'
echo "$bundle"
