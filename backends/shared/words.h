/* Shorthand that the shared kernels build from the back end's words. */
#ifndef LR_SHARED_WORDS_H
#define LR_SHARED_WORDS_H

#include "backend/row_programs.h"

/* This lane's share of [first, end). */
#define FOR_LANE(team, item, first, end)                                                           \
    for (int64_t item = (first) + (team).lane, item##_end = (end); (item) < item##_end;            \
         (item) += (team).lanes)

#define FOR_ROW(team, entry, matrix, row)                                                          \
    FOR_LANE(team, entry, (matrix).starts[row], (matrix).starts[(row) + 1])

#define VALUES(array) ((scalar *)(array))

/* The keys of aggregation, between which all priorities lie. */
#define COVERED_KEY 0U
#define ROOT_KEY 0xffffffffU

#endif
