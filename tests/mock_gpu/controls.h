/* How a test makes the mock GPU fail, and sees what it did. The mock exports one of these as
 * `linrail_mock_controls`, for all contexts of the process. */
#ifndef TESTS_MOCK_GPU_CONTROLS_H
#define TESTS_MOCK_GPU_CONTROLS_H

#include <stdbool.h>
#include <stdint.h>

#define MOCK_FAILURE "the mock failed as it was told to"

typedef struct mock_faults {
    /* These two are numbered from 1. What reaches the host between a failing synchronization and
     * the one before it is garbage. */
    int64_t failing_synchronization;
    int64_t refused_request; /* for device memory, for pinned memory, or to pin */
    bool is_sticky;          /* either of them then ends all use of the GPU */
    bool lacks_dense_libraries;
    bool cannot_record;
} mock_faults;

typedef struct mock_controls {
    mock_faults faults;
    _Atomic bool is_lost; /* clearing it stands for a new process */
    _Atomic int64_t synchronizations;
    _Atomic int64_t requests;
    _Atomic int64_t replays;
    _Atomic int64_t holdings; /* allocations, pinned ranges, recordings and timers */
} mock_controls;

#endif
