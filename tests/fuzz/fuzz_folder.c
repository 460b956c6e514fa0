/* 10x folders. A byte of options is followed by the matrix, the barcodes and the features. Each has
 * a byte for its name and framing, and ends at a form feed. */
#include "support/reading.h"

static fuzz_path save_part(fuzz_bytes *input, const char *usual_name, const char *other_name) {
    int choice = take_below(input, 64);
    const uint8_t *end = input->size > 0 ? memchr(input->data, '\f', input->size) : NULL;
    fuzz_bytes part = take_bytes(input, end ? (size_t)(end - input->data) : input->size);
    take_bytes(input, 1);
    int framing = choice % 16 < FRAMINGS ? choice % 16 : 0;
    char name[32];
    snprintf(name, sizeof name, "%s%s", choice & 16 ? other_name : usual_name,
             choice & 32 ? ".gz" : "");
    return save_framed(name, part, framing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const genomes[] = {NULL, "hg", "mm", ""};
    fuzz_bytes input = {data, size};
    int flags = take_below(&input, 256);
    linrail_counts_options options = {.struct_size = sizeof options,
                                      .genome = genomes[flags & 3],
                                      .cells_are_rows = flags >> 2 & 1,
                                      .all_features = flags >> 3 & 1,
                                      .raw = flags == 255};
    empty_scratch_folder();
    fuzz_path matrix = save_part(&input, "matrix.mtx", "a_matrix.mtx");
    save_part(&input, "barcodes.tsv", "a_barcodes.tsv");
    save_part(&input, flags & 32 ? "genes.tsv" : "features.tsv", "a_features.tsv");
    fuzz_path path = flags & 16 ? matrix : scratch_path(flags & 64 ? "." : "");
    linrail_counts_close(read_counts_file(path.text, &options));
    check_account_is_empty();
    return 0;
}
