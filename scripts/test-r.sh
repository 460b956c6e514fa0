#!/usr/bin/env bash
# Installs the R package from the checkout's HEAD by git, and from a built package; checks and lints it.
# LINRAIL_TEST_SEURAT5=DIR repeats the tests beside SeuratObject 5, which is installed in DIR.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT
export OMP_WAIT_POLICY=passive LINRAIL_R_MANUAL=$root/docs/r.md
unset LINRAIL_LIBRARY_DIR

# run_first_example LIBRARY
run_first_example() {
    awk '/^```r$/ { inside = 1; next } inside && /^```/ { exit } inside' "$LINRAIL_R_MANUAL" |
        R_LIBS=$1 R --no-echo --no-save
}

# The built package covers the CUDA plug-in.
install_from_git() {
    mkdir from-git
    LINRAIL_CMAKE_FLAGS="${LINRAIL_CMAKE_FLAGS:-} -DLINRAIL_CUDA=OFF" R_LIBS=$work/from-git \
        Rscript -e "remotes::install_git('file://$root', subdir = 'bindings/r', upgrade = 'never')" \
        -e "invisible(find.package('linrail', '$work/from-git'))"
    run_first_example "$work/from-git"
}

# lintr looks the package's own functions up in an installed copy.
lint() {
    R_LIBS=$work/from-git Rscript \
        -e "options(lintr.linter_file = '$root/bindings/r/.lintr')" \
        -e "lints <- c(lintr::lint_package('$root/bindings/r'), lintr::lint_dir('$root/bench'))" \
        -e "invisible(lapply(lints, print)); quit(status = length(lints) > 0)"
}

check_built_package() {
    R CMD build "$root/bindings/r"
    # With no repository to ask, the check needs no network.
    echo "options(repos = c(none = 'file://$work'))" >profile.R
    mkdir -p src/contrib
    touch src/contrib/PACKAGES
    if ! R_PROFILE_USER=$work/profile.R R CMD check --no-manual linrail_*.tar.gz ||
        grep -E '^Status:.*(ERROR|WARNING)' linrail.Rcheck/00check.log; then
        tail -n 60 linrail.Rcheck/00install.out
        return 1
    fi
    grep -F '[ FAIL' linrail.Rcheck/tests/testthat.Rout | tail -n 1
    if grep -q 'Linking CUDA' linrail.Rcheck/00install.out; then
        test -f linrail.Rcheck/linrail/lib/liblinrail_cuda.so
    fi
    run_first_example "$work/linrail.Rcheck"
}

# Another R needs its own build of the package, but not of the core.
test_seurat_5() {
    local prefix=$1
    [[ -d $prefix/lib/R/library/SeuratObject ]] ||
        micromamba create --yes --quiet -p "$prefix" -c conda-forge 'r-seuratobject>=5' r-testthat
    mkdir seurat-5
    export LINRAIL_LIBRARY_DIR=$work/linrail.Rcheck/linrail/lib R_LIBS=$work/seurat-5
    micromamba run -p "$prefix" R CMD INSTALL --no-docs linrail_*.tar.gz
    (cd linrail.Rcheck/tests && micromamba run -p "$prefix" Rscript testthat.R)
}

"$root/scripts/install-packages.sh" build r
seurat_5=${LINRAIL_TEST_SEURAT5:+$(realpath --canonicalize-missing "$LINRAIL_TEST_SEURAT5")}
cd "$work"
(
    install_from_git
    lint
) >git.log 2>&1 &
beside=$!
check_built_package
wait "$beside" || {
    tail -n 80 git.log
    exit 1
}
echo "The package installs from git, and lintr is clean."
if [[ -n $seurat_5 ]]; then
    test_seurat_5 "$seurat_5"
fi
