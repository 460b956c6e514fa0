#include "watch.h"

#include "foreign.h"
#include "gzip.h"
#include "market.h"
#include "npy.h"
#include "table.h"

enum {
    STRETCH_BYTES = 32 << 20,
    LONGEST_LINE = 256 << 20,
    BYTES_PER_WORD = 1 << 10, /* at most, over a stretch */
    BYTES_PER_ENTRY = 256,    /* at most, over a Matrix Market file */
    HEAD_BYTES = 1 << 16,
    TABLE_HEAD_BYTES = 2 << 20
};

static const char purpose[] = "the matrix that the file's header declares";

static linrail_status measure_market(lr_task *task, lr_bytes *head, int64_t *declared) {
    lr_text text;
    LR_TRY(lr_decode_text(task, head, &text));
    if (!lr_seek_banner(&text))
        return LINRAIL_OK;
    lr_text size_line = text;
    if (!lr_seek_record(&size_line, lr_is_market_record) ||
        lr_line_end(size_line.begin) + 1 == text.end)
        return LINRAIL_OK; /* it lies further on, or may be cut short */
    lr_market_header header;
    LR_TRY(lr_read_market_header(task, &text, &header));
    const int64_t most_entries = INT64_MAX / 4 / BYTES_PER_ENTRY;
    int64_t entries = lr_min(header.entries, most_entries);
    *declared = HEAD_BYTES + entries * BYTES_PER_ENTRY;
    return lr_account_check(task->context, &task->context->host_memory,
                            entries * (int64_t)sizeof(float), purpose);
}

static linrail_status measure_npy(lr_task *task, lr_bytes *head, int64_t *declared) {
    LR_TRY(lr_measure_npy(task, head, declared));
    return lr_account_check(task->context, &task->context->host_memory, *declared - STRETCH_BYTES,
                            purpose);
}

/* The readers write to their bytes, so they get a copy. */
static linrail_status copy_head(lr_task *task, const lr_bytes *bytes, int64_t size,
                                lr_bytes *head) {
    LR_TRY(lr_reserve_bytes(task, head, size));
    head->size = size;
    memcpy(head->data, bytes->data, (size_t)size);
    return LINRAIL_OK;
}

static linrail_status check_table(lr_task *task, lr_bytes *head) {
    lr_text text;
    LR_TRY(lr_decode_text(task, head, &text));
    const char *last_break = memrchr(text.begin, '\n', (size_t)(text.end - 1 - text.begin));
    text.end = last_break ? last_break + 1 : text.begin; /* the last line may be cut short */
    lr_text content = text;
    if (lr_seek_banner(&text) || !lr_seek_record(&content, lr_is_market_record))
        return LINRAIL_OK; /* a banner may yet follow mere comments */
    LR_TRY(lr_refuse_foreign_head(task, text));
    return lr_check_table_head(task, text);
}

static linrail_status examine_table(lr_task *task, const lr_bytes *bytes) {
    lr_bytes head = {0};
    LR_TRY(copy_head(task, bytes, TABLE_HEAD_BYTES, &head));
    LR_TRY(check_table(task, &head));
    lr_free(task->context, head.data);
    return LINRAIL_OK;
}

static linrail_status examine_head(lr_task *task, lr_watch *watch, const lr_bytes *bytes) {
    bool is_npy = lr_bytes_match(bytes, 0, LR_NPY_MAGIC);
    watch->is_binary = is_npy || lr_bytes_match(bytes, 0, LR_GZIP_MAGIC);
    if (!watch->is_binary)
        LR_TRY(lr_refuse_foreign_bytes(task, bytes));
    lr_bytes head = {0};
    LR_TRY(copy_head(task, bytes, HEAD_BYTES, &head));
    LR_TRY((is_npy ? measure_npy : measure_market)(task, &head, &watch->declared));
    lr_free(task->context, head.data);
    return LINRAIL_OK;
}

static bool ends_line(char character) {
    return character == '\n' || character == '\r';
}

/* Bytes that are half of an ASCII character in UTF-16, or of a byte order mark. */
static bool is_silent(char character) {
    return character == '\0' || character == '\xfe' || character == '\xff';
}

static bool parts_words(char character) {
    return lr_ends_word(character) || character == '\r' || character == ',' || character == ';' ||
           character == '"';
}

/* Whether a stretch has its share of words outside comments. Real text shows that at once. */
static bool has_content(const char *stretch) {
    int64_t words = 0;
    bool is_in_word = false;
    bool is_in_comment = false;
    for (const char *next = stretch; next < stretch + STRETCH_BYTES; next++) {
        if (is_silent(*next))
            continue;
        bool starts_word = !is_in_word && !parts_words(*next);
        is_in_comment |= starts_word && (*next == '%' || *next == '#');
        is_in_comment &= !ends_line(*next);
        is_in_word = !parts_words(*next);
        words += starts_word && !is_in_comment;
        if (words == STRETCH_BYTES / BYTES_PER_WORD)
            return true;
    }
    return false;
}

static linrail_status examine_text(lr_task *task, lr_watch *watch, const lr_bytes *bytes) {
    const char *stretch = bytes->data + watch->examined;
    if (!has_content(stretch))
        return LR_REFUSE(task, LR_NO_LINE,
                         "the %d MiB of text from byte %" PRId64 " on hold next to nothing but "
                         "blanks, comments or endless words; if that is meant, unpack or save "
                         "it to a plain file",
                         STRETCH_BYTES >> 20, watch->examined);
    const char *line_end = memrchr(stretch, '\n', STRETCH_BYTES);
    if (!line_end)
        line_end = memrchr(stretch, '\r', STRETCH_BYTES);
    if (line_end)
        watch->line_start = line_end + 1 - bytes->data;
    if (watch->examined + STRETCH_BYTES - watch->line_start <= LONGEST_LINE)
        return LINRAIL_OK;
    return LR_REFUSE(task, LR_NO_LINE,
                     "the line that starts at byte %" PRId64 " is longer than %d MiB; if that is "
                     "meant, unpack or save it to a plain file",
                     watch->line_start, LONGEST_LINE >> 20);
}

linrail_status lr_watch_stream(lr_task *task, lr_watch *watch, const lr_bytes *bytes) {
    for (; bytes->size - watch->examined >= STRETCH_BYTES; watch->examined += STRETCH_BYTES) {
        if (watch->examined == 0)
            LR_TRY(examine_head(task, watch, bytes));
        if (!watch->is_binary)
            LR_TRY(examine_text(task, watch, bytes));
        if (watch->examined == 0 && !watch->is_binary && !watch->declared && !task->reads_labels)
            LR_TRY(examine_table(task, bytes));
        if (watch->declared > 0 && watch->examined >= watch->declared)
            return LR_REFUSE(task, LR_NO_LINE,
                             "the file goes on for more than %d MiB beyond all that its header "
                             "calls for; the header is wrong, or other data follows the matrix",
                             STRETCH_BYTES >> 20);
    }
    return LINRAIL_OK;
}
