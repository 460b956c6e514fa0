/* Reads a fuzzer's file through the public calls, under a small memory limit, and aborts unless the
 * result is valid, or the failure has a clean message, and all memory comes back. */
#ifndef TESTS_FUZZ_READING_H
#define TESTS_FUZZ_READING_H

#include <linrail/counts_io.h>
#include <linrail/io.h>

#include "../target.h"

/* The process's context, whose account is empty between inputs. The first call also makes a scratch
 * folder. */
linrail_context *fuzz_context(void);

typedef struct fuzz_path {
    char text[256];
} fuzz_path;

/* Of a name in the scratch folder. */
fuzz_path scratch_path(const char *name);
void empty_scratch_folder(void);

/* `framing` chooses, modulo FRAMINGS: plain, gzip, two members of gzip, UTF-16, or UTF-16 in gzip.
 */
enum {
    FRAMINGS = 5
};
fuzz_path save_framed(const char *name, fuzz_bytes bytes, int framing);

/* Whether the call succeeded. Checks its status, message and warnings either way. */
bool check_outcome(linrail_status status);
void check_account_is_empty(void);

/* Reads the file as stored, as sparse and as dense. They must agree, and survive being written. */
void read_matrix_file(const char *path, const linrail_read_options *options);

/* Checks the names and two passes over the rows. Gives the open file, or NULL after a failure. */
linrail_counts_file *read_counts_file(const char *path, const linrail_counts_options *options);

/* A whole target: two bytes of options and framing, and then the file. */
void fuzz_plain_file(const char *name, fuzz_bytes input);

#endif
