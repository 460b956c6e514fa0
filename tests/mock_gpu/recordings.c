/* Recordings. As a CUDA graph does, one keeps its kernels' arguments as they were when it was made,
 * so a replay goes wrong if the core has since moved an array. */
#include <stdlib.h>

#include "mock.h"

typedef struct entry {
    launch call;
    struct entry *next;
} entry;

typedef struct recording {
    entry *first;
    entry **end;
} recording;

static void run(lr_device *device, const launch *call) {
    if (call->run_pass)
        call->run_pass(device, &call->pass);
    else if (call->multiply)
        call->multiply(device, call->scalar, &call->layout, &call->product);
    else if (call->substitute)
        call->substitute(device, call->scalar, &call->sweep, &call->substitution);
    else
        call->scale(device, call->rows, &call->scaling);
}

void submit(lr_device *device, const launch *call) {
    recording *open = ((mock_state *)device->state)->recording;
    if (!open) {
        run(device, call);
        return;
    }
    entry *added = mock_allocate(1, sizeof *added);
    added->call = *call;
    *open->end = added;
    open->end = &added->next;
}

static void begin_recording(lr_device *device) {
    recording *open = mock_allocate(1, sizeof *open);
    open->end = &open->first;
    ((mock_state *)device->state)->recording = open;
    linrail_mock_controls.holdings++;
}

static void release_recording(lr_device *device, void *made) {
    (void)device;
    for (entry *next = ((recording *)made)->first; next;) {
        entry *released = next;
        next = next->next;
        free(released);
    }
    free(made);
    linrail_mock_controls.holdings--;
}

static void *end_recording(lr_device *device) {
    mock_state *state = device->state;
    recording *made = state->recording;
    state->recording = NULL;
    if (!linrail_mock_controls.faults.cannot_record)
        return made;
    release_recording(device, made);
    return NULL;
}

static void replay(lr_device *device, void *made) {
    for (const entry *next = ((const recording *)made)->first; next; next = next->next)
        run(device, &next->call);
    linrail_mock_controls.replays++;
}

void offer_recordings(lr_device_services *services) {
    services->begin_recording = begin_recording;
    services->end_recording = end_recording;
    services->replay = replay;
    services->release_recording = release_recording;
}
