/* Blocked Householder QR of one column-major matrix. */
#ifndef LR_CPU_TYPED_HOUSEHOLDER_H
#define LR_CPU_TYPED_HOUSEHOLDER_H

#include "typed/dense_jobs.h"

#define lr_householder_bytes TYPED(lr_householder_bytes)
#define lr_householder TYPED(lr_householder)
#define lr_householder_serially TYPED(lr_householder_serially)

typedef struct householder_job {
    lr_dense a;     /* overwritten */
    block r;        /* all of it is written; its diagonal is real and not negative */
    int64_t r_step; /* from one of its rows to the next */
    /* If not 0, `a` is this many upper triangles with their rows interleaved, as Q then is too. */
    int64_t triangles;
    bool wants_q; /* in a's first columns */
    void *work;
} householder_job;

/* The work for up to `workers` threads. It is enough for any matrix with as many columns and a
 * diagonal as long. */
int64_t lr_householder_bytes(int64_t rows, int64_t columns, int64_t workers);

/* The first may use all of the device's threads. Both give the same bits. */
void lr_householder(lr_device *device, const householder_job *job);
void lr_householder_serially(const householder_job *job);

/* A column whose squares sum to less than TINY_SQUARE may have lost some to underflow. After
 * multiplying it by TINY_BOOST, they are all in range. */
#define TINY_SQUARE ((real)(IS_SINGLE ? 0x1p-80 : 0x1p-900))
#define TINY_BOOST ((real)(IS_SINGLE ? 0x1p96 : 0x1p600))

#endif
