/* Makes a well-formed HDF5 file by a fuzzer's choices.
 *
 * Each choice takes a byte, and zero is the usual thing, so any input is a sound file of counts
 * with some departures: an element missing or of another kind, another type, shape, chunking or
 * filter, other values, or a chunk's stored bytes. */
#ifndef TESTS_FUZZ_MAKER_H
#define TESTS_FUZZ_MAKER_H

#include <hdf5.h>

#include "../target.h"

enum {
    MOST_VALUES = 256 /* that are written to one dataset */
};

typedef struct maker {
    fuzz_bytes input;
    hid_t file;
} maker;

/* 0 for most bytes, and otherwise from 1 to `count`. */
int take_departure(maker *making, int count);

/* Mostly `usual`, and otherwise near it, or an extreme. */
int64_t take_integer(maker *making, int64_t usual);

/* Mostly `usual`, and otherwise a word that readers look for, or bytes of the input. */
typedef struct word {
    char text[48];
} word;
word take_word(maker *making, const char *usual);

/* Each puts the element at `path`, or departs from that. `columns` is 0 for a list. */
void put_group(maker *making, const char *path);
void put_numbers(maker *making, const char *path, const int64_t *values, int rows, int columns);
void put_strings(maker *making, const char *path, const char *stem, int count);
void put_records(maker *making, const char *path, const char *stem, int count);

void put_text_attribute(maker *making, const char *path, const char *name, const char *text);
void put_shape_attribute(maker *making, const char *path, const char *name, int rows, int columns);

/* Shared by the calls above. It closes both types. `values` has room for MOST_VALUES. */
void put_dataset(maker *making, const char *path, hid_t stored, hid_t given, const void *values,
                 int rows, int columns);

/* Whether it left the path empty, or put a link or an element of the wrong kind there. */
bool put_stand_in(maker *making, const char *path);

/* Writes a 10x file of either version, or an h5ad of any generation. */
void make_counts_file(const char *path, fuzz_bytes input);

#endif
