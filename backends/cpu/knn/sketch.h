/* Centered and scaled float32 copies of the points, and the bound under which they screen.
 *
 * Let u = 2^-24, eta = 2^-126, and the width d be at most 2^16. A row x has the sketch x', the
 * float32 nearest to s (x - c), where the power of two s <= 2^440 brings the points within 2^40.
 * For a query x with |x'|^2 <= 2^120 and a point y, let N = |x'|^2 + |y'|^2, and let H be s^2 / 2
 * times their square as float64 computes it. Nothing below overflows.
 *
 * 1. Centering and rounding move a coordinate by at most 1.001 u |x'_j| + 2 eta, underflow
 * included. So x' - y' is within 1.001 u sqrt(2 N) + 4 eta sqrt(d) of s (x - y), and is no longer
 * than sqrt(2 N). Half its square, N / 2 - x'.y', is thus within 2.1 u N + eta of the true one.
 * 2. Float64 errs by (d + 2) 2^-53 of the square and d 2^-1022, which is 0.01 u N + d eta in H.
 * 3. With e = (1.02 d + 8) u, the pair's score is (1/2 - e) |y'|^2 - x'.y' in float32. Its d + 1
 * terms have magnitudes that sum to N at most. In any order, fused or not, it errs by at most 1.01
 * (d + 2) u N + (2 d + 2) eta.
 *
 * With a = 4 (d + 1) eta, and more than 3 u N to spare on each side,
 *
 *     score + (1/2 - e) |x'|^2 - a  <=  H  <=  score + 2 e |y'|^2 + (1/2 + e) |x'|^2 + a.
 *
 * Call 2 e |y'|^2 the point's slack, and 2 e |x'|^2 + 2 a the query's margin. If k points have
 * score + slack <= K, then a point with score > K + margin has a larger square than all of them.
 * Rounding score + slack takes 1.1 u N of the spare, and rounding K + margin is monotone.
 *
 * It must have a larger distance too. Squares with one finite distance differ by at most 2^-30 of
 * the larger, which the spare covers, plus 2^31 (2^-1073 / unit)^2 where distances underflow, which
 * joins the margin. That holds for the cosine's clamp too, since its rows have unit length. A query
 * whose distances might overflow is not screened. */
#ifndef LR_CPU_KNN_SKETCH_H
#define LR_CPU_KNN_SKETCH_H

#include "backend/knn_kernels.h"

enum {
    LR_WIDEST_SKETCH = 1 << 16,
    LR_SKETCH_GROUP = 6 /* points whose sketches are interleaved */
};

/* The arrays of a set's summary. */
typedef struct lr_sketch {
    double *scale;
    double *center;
    float *slacks;
    /* For each group, rows of LR_SKETCH_GROUP: the scores' first terms, and then each column. */
    float *groups;
} lr_sketch;

static inline int64_t lr_group_floats(int64_t width) {
    return (width + 1) * LR_SKETCH_GROUP;
}

lr_sketch lr_sketch_of(const lr_point_set *set);
int64_t lr_sketch_bytes(lr_device *device, const lr_point_set *set);
void lr_sketch_points(lr_device *device, const lr_point_set *set);

/* Writes a query's sketch to every `pitch`-th float, and returns its margin. If the bound does not
 * hold for the query, it writes nothing and returns infinity. */
float lr_sketch_query(const lr_search *job, int64_t row, float *to, int64_t pitch);

#endif
