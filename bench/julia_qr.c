/* The C side of julia_qr.jl. For each line that it reads, it factors the same matrix through the
 * same plan and prints the seconds and R's first entry.
 * Usage: julia_qr cpu|cuda pageable|pinned ROWS COLUMNS FILE, with complex128 columns in the file.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <linrail/linrail.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void require(int holds, const char *otherwise) {
    if (holds)
        return;
    fprintf(stderr, "julia_qr: %s\n", otherwise);
    exit(EXIT_FAILURE);
}

static void check(const linrail_context *context, linrail_status status) {
    require(status == LINRAIL_OK, linrail_context_message(context));
}

static void *allocate(linrail_context *context, size_t bytes, int is_pinned) {
    void *memory = is_pinned ? NULL : malloc(bytes);
    if (is_pinned)
        check(context, linrail_allocate_pinned(context, bytes, &memory));
    require(memory != NULL, "there is no memory for the matrices");
    return memory;
}

static void read_values(const char *path, void *values, size_t bytes) {
    FILE *file = fopen(path, "rb");
    require(file && fread(values, 1, bytes, file) == bytes, "cannot read the matrix");
    fclose(file);
}

int main(int count, char **arguments) {
    require(count == 6, "give cpu|cuda pageable|pinned ROWS COLUMNS FILE");
    int is_pinned = strcmp(arguments[2], "pinned") == 0;
    int64_t rows = strtoll(arguments[3], NULL, 10);
    int64_t columns = strtoll(arguments[4], NULL, 10);
    size_t bytes = (size_t)(rows * columns) * linrail_scalar_size(LINRAIL_COMPLEX128);
    linrail_context_options options = {.struct_size = sizeof options};
    options.device = strcmp(arguments[1], "cuda") == 0 ? LINRAIL_DEVICE_CUDA : LINRAIL_DEVICE_CPU;

    linrail_context *context = NULL;
    linrail_qr *plan = NULL;
    linrail_status status = linrail_context_create(&options, &context);
    check(context, status);
    check(context, linrail_qr_create(context, NULL, rows, columns, LINRAIL_COMPLEX128, &plan));
    linrail_dense a = {sizeof a, rows, columns, .scalar = LINRAIL_COMPLEX128};
    linrail_dense r = a;
    a.values = allocate(context, bytes, is_pinned);
    r.values = allocate(context, bytes, is_pinned);
    read_values(arguments[5], a.values, bytes);

    while (getchar() == '\n') {
        double start = seconds_now();
        check(context, linrail_qr_factor(plan, &a, &r));
        printf("%.9f %.17g\n", seconds_now() - start, *(double *)r.values);
        fflush(stdout);
    }
    exit(EXIT_SUCCESS);
}
