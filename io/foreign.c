#include "foreign.h"

#include <stdlib.h>

#include "decimal.h"
#include "market.h"

enum {
    BYTES_EXAMINED = 4096
};

static const char convert[] = "save the matrix as Matrix Market, .npy or a text table";
static const char unpack[] = "unpack it first, since only gzip is read directly";

static linrail_status refuse_format(lr_task *task, const char *format, const char *remedy) {
    return LR_REFUSE(task, 1, "there is no Matrix Market banner: this is %s; %s", format, remedy);
}

linrail_status lr_refuse_foreign_bytes(lr_task *task, const lr_bytes *bytes) {
    static const struct {
        int offset;
        const char *signature;
        const char *format;
        const char *remedy;
    } formats[] = {
        {257, "ustar", "a tar archive", "extract the .mtx file from it"},
        {0, "\x89HDF\r\n", "an HDF5 file", convert},
        {512, "\x89HDF\r\n", "an HDF5 file, such as MATLAB's version 7.3", convert},
        {0, "MATLAB 5.0 MAT", "a MATLAB file", convert},
        {0, "PK\x03\x04", "a zip archive, such as .npz or .xlsx", convert},
        {0, "\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", convert},
        {4, "1AY&SY", "compressed with bzip2", unpack},
        {0, "\3757zXZ", "compressed with xz", unpack},
        {0, "\x28\xb5\x2f\xfd", "compressed with zstd", unpack},
        {0, "\x1f\x8b", "compressed with gzip twice", "unpack it once"},
        {0, "version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"},
    };
    if (task->expects_names && lr_bytes_match(bytes, 0, "\x89HDF\r\n"))
        return LR_REFUSE(task, LR_NO_LINE,
                         "HDF5 cannot be read from a pipe or through gzip; unpack it to a file");
    for (size_t format = 0; format < LR_COUNT(formats); format++)
        if (lr_bytes_match(bytes, formats[format].offset, formats[format].signature))
            return refuse_format(task, formats[format].format, formats[format].remedy);
    return LINRAIL_OK;
}

/* Reads a line's first `count` words, if they are all plain digits. */
static bool read_counts(const char *line, int count, int64_t *numbers) {
    for (int position = 0; position < count; position++) {
        lr_span word = lr_next_word(line);
        if (word.begin == word.end || word.begin + strspn(word.begin, "0123456789") != word.end)
            return false;
        numbers[position] = strtoll(word.begin, NULL, 10);
        line = word.end;
    }
    return true;
}

/* A title, a line of card counts, then a type such as RSA and the sizes. */
static bool is_harwell_boeing(lr_text text) {
    int64_t numbers[4];
    lr_skip_line(&text);
    if (text.begin == text.end || !read_counts(text.begin, 4, numbers))
        return false;
    lr_skip_line(&text);
    if (text.begin == text.end)
        return false;
    lr_span type = lr_next_word(text.begin);
    return lr_span_length(type) == 3 && strspn(type.begin, "RCPIQrcpiq") > 0 &&
           strspn(type.begin + 1, "SUHZRsuhzr") > 0 && strspn(type.begin + 2, "AEae") > 0 &&
           read_counts(type.end, 3, numbers);
}

/* A size line, then just as many entries as it says, all within its bounds. */
static bool is_coordinate_list(const lr_task *task, lr_text text) {
    int64_t sizes[3];
    if (!lr_seek_record(&text, lr_is_market_record) || lr_count_words(text.begin) != 3 ||
        !read_counts(text.begin, 3, sizes))
        return false;
    int64_t entries = 0;
    for (lr_skip_line(&text); lr_seek_record(&text, lr_is_market_record); lr_skip_line(&text)) {
        int64_t indices[2];
        if (!read_counts(text.begin, 2, indices) || indices[0] < 1 || indices[0] > sizes[0] ||
            indices[1] < 1 || indices[1] > sizes[1] || lr_should_stop(task->context))
            return false;
        entries++;
    }
    return entries > 0 && entries == sizes[2];
}

static linrail_status refuse_missing_banner(lr_task *task, lr_text text) {
    return LR_REFUSE(task, 1,
                     "there is no Matrix Market banner; the first line must be like "
                     "\"%%%%MatrixMarket matrix coordinate real general\", but it is %s",
                     lr_quote(lr_trimmed_line(text.begin)).text);
}

linrail_status lr_refuse_foreign_head(lr_task *task, lr_text text) {
    if (memchr(text.begin, '\0', (size_t)lr_min(text.end - text.begin, BYTES_EXAMINED)))
        return refuse_format(task, "binary data, UTF-32, or UTF-16 without a byte order mark",
                             convert);
    if (is_harwell_boeing(text))
        return refuse_format(task, "a Harwell-Boeing or Rutherford-Boeing file", convert);
    if (lr_has_extension(task->path, ".npy"))
        return LR_REFUSE(task, LR_NO_LINE, "the file does not start as an .npy file does");
    return lr_has_extension(task->path, ".mtx") ? refuse_missing_banner(task, text) : LINRAIL_OK;
}

linrail_status lr_refuse_foreign_text(lr_task *task, lr_text text) {
    if (text.end - text.begin == 1)
        return LR_REFUSE(task, LR_NO_LINE, "the file is empty");
    LR_TRY(lr_refuse_foreign_head(task, text));
    return is_coordinate_list(task, text) ? refuse_missing_banner(task, text) : lr_task_poll(task);
}
