#include "slab/reader.h"

#include <inttypes.h>
#include <stdio.h>

#include "backend/staging.h"

static lr_place_words line_text(const char *word, int64_t line, int64_t base,
                                const char *const *names) {
    lr_place_words words;
    if (names && names[line])
        snprintf(words.text, sizeof words.text, "%s %" PRId64 " (%.100s)", word, line + base,
                 names[line]);
    else
        snprintf(words.text, sizeof words.text, "%s %" PRId64, word, line + base);
    return words;
}

lr_place_words lr_row_text(const lr_reader *reader, int64_t row) {
    const char *word = reader->row_word ? reader->row_word : "row";
    return line_text(word, row, reader->input.index_base, reader->row_names);
}

lr_place_words lr_column_text(const lr_reader *reader, int64_t column) {
    const char *word = reader->column_word ? reader->column_word : "column";
    return line_text(word, column, reader->input.index_base, reader->column_names);
}

static int64_t marked_row(int64_t mark) {
    return (INT64_MAX - mark) >> 31;
}

lr_place_words lr_place_text(const lr_reader *reader, int64_t mark) {
    lr_place_words words;
    snprintf(words.text, sizeof words.text, "%.140s, %.140s, counting from %d",
             lr_row_text(reader, marked_row(mark)).text,
             lr_column_text(reader, (INT64_MAX - mark) & INT32_MAX).text,
             (int)reader->input.index_base);
    return words;
}

double lr_found_magnitude(const lr_reader *reader, int fact) {
    double magnitude = 0;
    memcpy(&magnitude, &reader->found[fact], sizeof magnitude);
    return magnitude;
}

static linrail_status check_facts(const lr_reader *reader) {
    const lr_input *input = &reader->input;
    if (reader->found[LR_SLAB_BAD_INDEX])
        return LR_FAIL(
            input->context, LINRAIL_INVALID_INPUT,
            "%s has an index out of range in %s; indices must be from %" PRId64 " to %" PRId64,
            input->name, lr_row_text(reader, marked_row(reader->found[LR_SLAB_BAD_INDEX])).text,
            input->index_base, input->columns - 1 + input->index_base);
    if (reader->found[LR_SLAB_NOT_FINITE])
        return LR_FAIL(input->context, LINRAIL_INVALID_INPUT,
                       "%s has NaN or infinity at %s; all values must be finite", input->name,
                       lr_place_text(reader, reader->found[LR_SLAB_NOT_FINITE]).text);
    double largest = lr_found_magnitude(reader, LR_SLAB_LARGEST);
    if ((reader->refuses_huge && largest > 1e100) ||
        (reader->refuses_tiny && largest != 0 && largest < 1e-100))
        return LR_FAIL(
            input->context, LINRAIL_INVALID_INPUT,
            "the largest magnitude in %s is %.3g; rescale it to lie from 1e-100 to 1e100",
            input->name, largest);
    return LINRAIL_OK;
}

static linrail_status produce(lr_stream *stream) {
    lr_reader *reader = stream->origin;
    stream->device->services->zero(stream->device, reader->facts, sizeof reader->found);
    LR_TRY(lr_cut_slabs(reader));
    LR_TRY(lr_fetch(stream->device, reader->found, reader->facts, sizeof reader->found));
    return check_facts(reader);
}

linrail_status lr_reader_start(lr_reader *reader, lr_device *device, int64_t budget) {
    reader->stream = (lr_stream){.device = device,
                                 .rows = reader->input.rows,
                                 .columns = reader->input.columns,
                                 .produce = produce,
                                 .origin = reader,
                                 .budget = budget};
    reader->store = (lr_store){.device = device};
    reader->facts = LR_STORED(&reader->store, int64_t, LR_SLAB_FACTS);
    return lr_store_check(&reader->store);
}

void lr_reader_close(lr_reader *reader) {
    lr_stream_release(&reader->stream);
    lr_store_release(&reader->store);
    lr_input_close(&reader->input);
}
