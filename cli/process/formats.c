#include "process/formats.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "process/arena.h"
#include "process/failure.h"

/* Here and below, a list of endings has a blank after each. */
static const char known_endings[] =
    ".npy .mtx .csv .tsv .json .svg .h5ad "
    ".npz .mat .h5 .hdf5 .hdf .nc .loom .zarr .rds .rda .rdata .jld .jld2 .pkl .pickle .pt "
    ".parquet .feather .arrow .xls .xlsx .ods .bin .png .jpg .jpeg .pdf "
    ".gz .zip .tar .tgz .bz2 .xz .zst .7z ";

static const struct {
    const char *endings;
    bool may_be_gzipped;
    const char *remedy;
} kinds[] = {
    [OUTPUT_DENSE] = {".npy .mtx .csv .tsv ", true, ".npy, .mtx, .csv, .tsv or .txt"},
    [OUTPUT_SPARSE] = {".mtx ", true, ".mtx or .mtx.gz"},
    [OUTPUT_TRACE] = {".json ", false, ".json"},
};

static bool is_listed(const char *ending, const char *list) {
    return ending && strcasestr(list, arena_format("%s ", ending));
}

linrail_status check_output_name(const char *path, output_kind kind) {
    if (kind == OUTPUT_NAMED_RIGHTLY)
        return LINRAIL_OK;
    if (strcmp(path, "-") == 0)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "an output cannot be -, since standard output has the report; name a file");
    const char *ending = strrchr(path, '.');
    if (kinds[kind].may_be_gzipped && is_listed(ending, ".gz "))
        ending = strrchr(arena_format("%.*s", (int)(ending - path), path), '.');
    if (!is_listed(ending, known_endings) || is_listed(ending, kinds[kind].endings))
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT, "the output %s cannot be written as %s; end its name in %s",
                path, ending, kinds[kind].remedy);
}
