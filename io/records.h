/* Parsing lines on all threads. A record is a line that holds data. A first pass counts the
 * records of each chunk, so that the second knows each one's number and line. */
#ifndef LR_IO_RECORDS_H
#define LR_IO_RECORDS_H

#include "text.h"

typedef bool (*lr_record_test)(const char *line);

typedef struct lr_record {
    const char *text;
    int64_t number; /* from 0 */
    int64_t line;
    lr_fault *fault;
} lr_record;

/* Returns false for a fault. May advance `record->text` within its line, to save a search. */
typedef bool (*lr_record_parser)(void *data, lr_record *record);

typedef struct lr_records {
    lr_record_test is_record;
    int64_t count;
    int64_t last_line;
    int64_t chunk_count;
    struct lr_chunk *chunks;
} lr_records;

/* Advances `text` to its next record. False if there is none. */
bool lr_seek_record(lr_text *text, lr_record_test is_record);

linrail_status lr_count_records(lr_task *task, lr_text text, lr_record_test is_record,
                                lr_records *records);

linrail_status lr_parse_records(lr_task *task, const lr_records *records, lr_record_parser parse,
                                void *data);

/* The text from the record of that number on. */
lr_text lr_find_record(const lr_records *records, int64_t number);

#endif
