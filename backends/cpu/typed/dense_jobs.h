/* The kernels of backend/dense_kernels.h, and what they share. None stops for a cancellation. */
#ifndef LR_CPU_TYPED_DENSE_JOBS_H
#define LR_CPU_TYPED_DENSE_JOBS_H

#include "backend/dense_kernels.h"
#include "tasks.h"
#include "team.h"
#include "typed/dense.h"

#define lr_copy_dense TYPED(lr_copy_dense)
#define lr_copy_serially TYPED(lr_copy_serially)
#define lr_survey_dense TYPED(lr_survey_dense)
#define lr_survey_serially TYPED(lr_survey_serially)
#define lr_is_finite TYPED(lr_is_finite)
#define lr_multiply_dense TYPED(lr_multiply_dense)
#define lr_substitute_dense TYPED(lr_substitute_dense)
#define lr_triangularization_bytes TYPED(lr_triangularization_bytes)
#define lr_triangularize TYPED(lr_triangularize)
#define lr_gram_bytes TYPED(lr_gram_bytes)
#define lr_add_gram TYPED(lr_add_gram)
#define lr_gram_factor_bytes TYPED(lr_gram_factor_bytes)
#define lr_factor_gram TYPED(lr_factor_gram)
#define lr_batch_bytes TYPED(lr_batch_bytes)
#define lr_factor_batch TYPED(lr_factor_batch)

enum {
    EVEN_SHARES = 16 /* a multiple of this many tasks divides evenly among most teams */
};

void lr_copy_dense(lr_device *device, const lr_dense_copy *job);
void lr_survey_dense(lr_device *device, const lr_dense_survey *job);
void lr_multiply_dense(lr_device *device, const lr_dense_product *job);
void lr_substitute_dense(lr_device *device, const lr_dense *r, bool transposes, const lr_dense *b);
int64_t lr_triangularization_bytes(lr_device *device, const lr_triangularization *job);
void lr_triangularize(lr_device *device, const lr_triangularization *job);
int64_t lr_gram_bytes(lr_device *device, const lr_gram_job *job);
void lr_add_gram(lr_device *device, const lr_gram_job *job);
int64_t lr_gram_factor_bytes(lr_device *device, const lr_cholesky_job *job);
void lr_factor_gram(lr_device *device, const lr_cholesky_job *job);
int64_t lr_batch_bytes(lr_device *device, const lr_batch_job *job);
void lr_factor_batch(lr_device *device, const lr_batch_job *job);

/* These three run on the calling thread. */
void lr_copy_serially(const lr_dense_copy *job);
void lr_survey_serially(const lr_dense_survey *job);
bool lr_is_finite(const lr_dense *matrix);

static inline scalar *entry_of(const lr_dense *matrix, int64_t row, int64_t column) {
    return (scalar *)matrix->values + lr_offset_of(matrix, row, column);
}

static inline scalar *line_of(const lr_dense *matrix, int64_t line) {
    return (scalar *)matrix->values + line * matrix->pitch;
}

/* At most `rows` x `columns` entries from (row, column) on. */
static inline lr_dense window_of(const lr_dense *matrix, int64_t row, int64_t column, int64_t rows,
                                 int64_t columns) {
    return (lr_dense){entry_of(matrix, row, column), lr_min(rows, matrix->rows - row),
                      lr_min(columns, matrix->columns - column), matrix->pitch,
                      matrix->is_row_major};
}

/* One of `shares` nearly equal runs of rows. */
static inline lr_dense share_of_rows(const lr_dense *matrix, int64_t share, int64_t shares) {
    int64_t first = matrix->rows * share / shares;
    int64_t end = matrix->rows * (share + 1) / shares;
    return window_of(matrix, first, 0, end - first, matrix->columns);
}

/* A matrix of a batch. */
static inline lr_dense member_of(const lr_dense *first, int64_t index) {
    lr_dense member = *first;
    member.values = line_of(first, index * lr_lines(first));
    return member;
}

static inline lr_dense transpose_of(const lr_dense *matrix) {
    return (lr_dense){matrix->values, matrix->columns, matrix->rows, matrix->pitch,
                      !matrix->is_row_major};
}

static inline lr_dense packed_matrix(void *values, int64_t rows, int64_t columns) {
    return (lr_dense){values, rows, columns, rows, false};
}

static inline block block_of(const lr_dense *column_major) {
    return (block){column_major->values, column_major->pitch};
}

/* In whole cache lines, so that threads share none. */
static inline int64_t bytes_of_scalars(int64_t count) {
    return lr_round_up(count * (int64_t)sizeof(scalar), CACHE_LINE);
}

/* Columns lie an odd number of cache lines apart, so that they fall into different cache sets. */
static inline lr_dense padded_matrix(void *values, int64_t rows, int64_t columns) {
    int64_t lines = (bytes_of_scalars(rows) / CACHE_LINE) | 1;
    return (lr_dense){values, rows, columns, lines * (int64_t)(CACHE_LINE / sizeof(scalar)), false};
}

static inline int64_t padded_bytes(int64_t rows, int64_t columns) {
    return columns * (bytes_of_scalars(rows) + CACHE_LINE);
}

/* The threads that have scratch of their own. */
static inline int64_t workers_for(const lr_device *device, int64_t tasks) {
    return lr_min(device->units, tasks);
}

/* The same, or one for a job of too few multiplications to repay waking the others. */
static inline int64_t workers_for_products(const lr_device *device, int64_t tasks,
                                           double products) {
    return products < 0x1p19 ? 1 : workers_for(device, tasks);
}

/* 2^exponent as two factors, since it may itself be out of range. */
typedef struct power_of_two {
    real first;
    real second;
} power_of_two;

static inline power_of_two two_to_the(int exponent) {
    if (exponent == 0)
        return (power_of_two){1, 1};
    int half = exponent / 2;
    return (power_of_two){(real)ldexp(1, half), (real)ldexp(1, exponent - half)};
}

#endif
