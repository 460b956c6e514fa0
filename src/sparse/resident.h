/* A square matrix's own copy on a device, with its scaling and what a survey found of its values.
 */
#ifndef LR_SPARSE_RESIDENT_H
#define LR_SPARSE_RESIDENT_H

#include "backend/devices.h"
#include "sparse/pattern.h"

/* Set the first three fields, and zero the others. */
typedef struct lr_resident {
    lr_device *device;
    const lr_pattern *pattern;
    linrail_scalar scalar;
    lr_survey survey; /* of the latest values under the latest scaling */

    lr_buffer storage;
    lr_buffer incoming; /* the caller's values from the other device, if they need the map */
    lr_matrix matrix;
    lr_value_map map;
    lr_scaling scaling;
    double *matched_scales; /* of rows and then columns, as are the next */
    double *next_scales;
    lr_survey *findings;
} lr_resident;

/* Assembly in floating point leaves about this much asymmetry. */
static inline double lr_symmetry_tolerance(linrail_scalar scalar) {
    return 256 * lr_epsilon(scalar);
}

/* What the first lr_resident_load takes, for values that come from `memory`. */
int64_t lr_resident_bytes(const lr_resident *resident, linrail_memory memory);

/* Takes the memory and brings the pattern to the device, unless that was done before. */
linrail_status lr_resident_reserve(lr_resident *resident);

/* Copies the caller's values in, scales them to a unit diagonal, and surveys them. */
linrail_status lr_resident_load(lr_resident *resident, lr_device *holder, const void *values);

/* Fails, with the place in the caller's numbering, if a loaded value is NaN or infinite. */
linrail_status lr_resident_check_finite(const lr_resident *resident, int32_t index_base);

/* Checks a caller's values for a pattern, and finds the device that holds them. */
linrail_status lr_values_holder(linrail_context *context, const lr_pattern *pattern,
                                const void *values, linrail_memory memory, lr_device **holder);

/* Keeps the scalings of rows and then columns that a matching found. */
void lr_resident_set_matched_scales(lr_resident *resident, const double *scales);

/* Takes the matched scalings, brings them up to date with the values, and surveys again. */
linrail_status lr_resident_rebalance(lr_resident *resident, bool is_symmetric);

/* The matrix in host memory: itself, or with its values copied to `buffer`. */
linrail_status lr_resident_on_host(const lr_resident *resident, lr_buffer *buffer,
                                   lr_matrix *matrix);

void lr_resident_release(lr_resident *resident);

#endif
