#include "support/collection.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/cleanup.h"

enum {
    LINE_CAPACITY = 512,
    MOST_LISTINGS = 256
};

static void close_file(void *file) {
    fclose(file);
}

const listing *list_collection(void) {
    FILE *manifest = fopen(data_path("matrices/MANIFEST.tsv"), "r");
    assert_non_null(manifest);
    defer(close_file, manifest);
    listing *listings = SCRATCH(listing, MOST_LISTINGS + 1);
    char line[LINE_CAPACITY];
    assert_non_null(fgets(line, sizeof line, manifest)); /* the heading */
    for (listing *next = listings; fgets(line, sizeof line, manifest); next++) {
        char condition[64];
        assert_true(next < listings + MOST_LISTINGS);
        assert_int_equal(
            sscanf(line, "%63s %63s %*s %*s %*s %63s", next->name, next->kind, condition), 3);
        next->condition = strtod(condition, NULL);
    }
    return listings;
}

model collected_model(linrail_context *context, const char *name) {
    char relative[LINE_CAPACITY];
    snprintf(relative, sizeof relative, "matrices/%s.mtx.gz", name);
    linrail_sparse view = {.struct_size = sizeof view};
    assert_ok(context, linrail_read_sparse(context, data_path(relative), NULL, &view));
    model a = model_of(&view);
    linrail_sparse_free(context, &view);
    return a;
}
