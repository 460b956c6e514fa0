/* The context, the scratch folder, and the checks of every call. */
#include <dirent.h>
#include <unistd.h>
#include <zlib.h>

#include "base/context.h"
#include "base/utf8.h"
#include "reading.h"

enum {
    MEMORY_LIMIT = 4 << 20
};

static linrail_context *context;
static int64_t bytes_of_context;
static char folder[200];

static void clean_up(void) {
    empty_scratch_folder();
    rmdir(folder);
    linrail_context_destroy(context);
}

linrail_context *fuzz_context(void) {
    if (context)
        return context;
    linrail_context_options options = {.struct_size = sizeof options,
                                       .device = LINRAIL_DEVICE_CPU,
                                       .threads = 1,
                                       .memory_limit = MEMORY_LIMIT};
    REQUIRE(linrail_context_create(&options, &context) == LINRAIL_OK);
    bytes_of_context = context->host_memory.used;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/linrail-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(folder) && atexit(clean_up) == 0);
    return context;
}

fuzz_path scratch_path(const char *name) {
    fuzz_context();
    fuzz_path path;
    snprintf(path.text, sizeof path.text, "%s/%.50s", folder, name);
    return path;
}

void empty_scratch_folder(void) {
    DIR *listing = opendir(scratch_path("").text);
    REQUIRE(listing);
    for (const struct dirent *file; (file = readdir(listing));)
        unlinkat(dirfd(listing), file->d_name, 0);
    closedir(listing);
}

static void append(const char *path, fuzz_bytes bytes, bool is_packed) {
    gzFile file = gzopen(path, is_packed ? "ab1" : "abT");
    REQUIRE(file && gzwrite(file, bytes.data, (unsigned)bytes.size) == (int)bytes.size);
    REQUIRE(gzclose(file) == Z_OK);
}

static void append_as_utf16(const char *path, fuzz_bytes bytes, bool is_packed) {
    uint16_t *wide = malloc(2 * (bytes.size + 1));
    REQUIRE(wide);
    wide[0] = 0xfeff;
    for (size_t byte = 0; byte < bytes.size; byte++)
        wide[byte + 1] = bytes.data[byte];
    append(path, (fuzz_bytes){(uint8_t *)wide, 2 * (bytes.size + 1)}, is_packed);
    free(wide);
}

fuzz_path save_framed(const char *name, fuzz_bytes bytes, int framing) {
    fuzz_path path = scratch_path(name);
    unlink(path.text);
    framing %= FRAMINGS;
    if (framing == 2)
        append(path.text, take_bytes(&bytes, bytes.size / 2), true);
    if (framing < 3)
        append(path.text, bytes, framing > 0);
    else
        append_as_utf16(path.text, bytes, framing == 4);
    return path;
}

/* A message that fills its buffer may end within a character. */
static void check_words(const char *text, size_t capacity) {
    const char *end = text + lr_min((int64_t)strlen(text), (int64_t)capacity - 4);
    REQUIRE(end > text);
    while (text < end) {
        lr_character next = lr_next_character(text, SIZE_MAX);
        REQUIRE(next.length > 0 && (next.code == '\t' || !lr_is_control(next.code)));
        text += next.length;
    }
}

bool check_outcome(linrail_status status) {
    for (int warning = 0; warning < context->ledger.warning_count; warning++)
        check_words(context->ledger.warnings[warning], LR_WARNING_CAPACITY);
    context->ledger.warning_count = 0;
    REQUIRE(context->host_memory.peak <= MEMORY_LIMIT);
    const char *message = linrail_context_message(context);
    if (getenv("LINRAIL_FUZZ_MESSAGES"))
        fprintf(stderr, "%s: %s\n", linrail_status_name(status), message);
    REQUIRE(status == lr_failure(context));
    if (status == LINRAIL_OK) {
        REQUIRE(!*message);
        return true;
    }
    check_words(message, LR_MESSAGE_CAPACITY);
    REQUIRE(status == LINRAIL_OUT_OF_MEMORY || strstr(message, folder));
    REQUIRE(status == LINRAIL_OUT_OF_MEMORY || status == LINRAIL_INVALID_INPUT);
    return false;
}

void check_account_is_empty(void) {
    REQUIRE(context->host_memory.used == bytes_of_context);
}
