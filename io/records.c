#include "records.h"

enum {
    CHUNK_BYTES = 1 << 18
};

typedef struct lr_chunk {
    lr_text text;
    int64_t first_record;
} lr_chunk;

typedef struct record_parsing {
    const lr_records *records;
    lr_record_parser parse;
    void *data;
} record_parsing;

bool lr_seek_record(lr_text *text, lr_record_test is_record) {
    while (text->begin < text->end && !is_record(text->begin))
        lr_skip_line(text);
    return text->begin < text->end;
}

static void cut_into_chunks(lr_text text, lr_records *records) {
    while (text.begin < text.end) {
        const char *last_byte = text.begin + lr_min(CHUNK_BYTES, text.end - text.begin) - 1;
        const char *end = lr_line_end(last_byte) + 1;
        records->chunks[records->chunk_count++].text = (lr_text){text.begin, end, 0};
        text.begin = end;
    }
}

/* Leaves the chunk's own counts where their running totals will stand. */
static bool count_chunk(void *data, lr_range *range) {
    const lr_records *records = data;
    lr_chunk *chunk = &records->chunks[range->begin];
    lr_text text = chunk->text;
    int64_t count = 0;
    for (; text.begin < text.end; lr_skip_line(&text))
        count += records->is_record(text.begin);
    chunk->text.line = text.line;
    chunk->first_record = count;
    return true;
}

linrail_status lr_count_records(lr_task *task, lr_text text, lr_record_test is_record,
                                lr_records *records) {
    *records = (lr_records){.is_record = is_record, .last_line = text.line - 1};
    records->chunks = LR_NEW(&task->pool, lr_chunk, (text.end - text.begin) / CHUNK_BYTES + 1);
    if (!records->chunks)
        return LINRAIL_OUT_OF_MEMORY;
    cut_into_chunks(text, records);
    LR_TRY(lr_run_ranges(task, records->chunk_count, 1, 0.3, count_chunk, records));
    for (lr_chunk *chunk = records->chunks; chunk < records->chunks + records->chunk_count;
         chunk++) {
        lr_chunk own = *chunk;
        chunk->text.line = records->last_line + 1;
        chunk->first_record = records->count;
        records->last_line += own.text.line;
        records->count += own.first_record;
    }
    return LINRAIL_OK;
}

static bool parse_chunk(void *data, lr_range *range) {
    const record_parsing *parsing = data;
    const lr_chunk *chunk = &parsing->records->chunks[range->begin];
    lr_record record = {chunk->text.begin, chunk->first_record, chunk->text.line, &range->fault};
    for (; record.text < chunk->text.end; record.line++) {
        if (parsing->records->is_record(record.text)) {
            if (!parsing->parse(parsing->data, &record))
                return false;
            record.number++;
        }
        record.text = (*record.text == '\n' ? record.text : lr_line_end(record.text)) + 1;
    }
    return true;
}

linrail_status lr_parse_records(lr_task *task, const lr_records *records, lr_record_parser parse,
                                void *data) {
    record_parsing parsing = {records, parse, data};
    return lr_run_ranges(task, records->chunk_count, 1, 0.75, parse_chunk, &parsing);
}

lr_text lr_find_record(const lr_records *records, int64_t number) {
    const lr_chunk *chunk = records->chunks + records->chunk_count - 1;
    while (chunk->first_record > number)
        chunk--;
    lr_text text = chunk->text;
    for (int64_t passed = chunk->first_record;
         lr_seek_record(&text, records->is_record) && passed < number; passed++)
        lr_skip_line(&text);
    return text;
}
