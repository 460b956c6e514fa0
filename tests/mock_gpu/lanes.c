/* Copies, waits and timers. All is done at once, but for the copies on the down lane, which are put
 * off until something waits for them. */
#include <stdlib.h>
#include <string.h>

#include "mock.h"

static bool is_failing(void) {
    const mock_controls *controls = &linrail_mock_controls;
    return controls->is_lost ||
           controls->synchronizations + 1 == controls->faults.failing_synchronization;
}

static void copy(lr_device *device, void *to, const void *from, size_t bytes) {
    if (((const mock_state *)device->state)->recording)
        abort();
    if (is_failing() && !lies_on_device(to))
        memset(to, GARBAGE, bytes);
    else
        memcpy(to, from, bytes);
}

static void copy_now(lr_device *device, const lr_lines_copy *lines) {
    for (int64_t line = 0; line < lines->lines; line++)
        copy(device, lines->to + line * lines->to_pitch, lines->from + line * lines->from_pitch,
             (size_t)lines->line_bytes);
}

void make_late_copies(lr_device *device) {
    mock_state *state = device->state;
    for (int index = 0; index < state->late_count; index++)
        copy_now(device, &state->late_copies[index]);
    state->late_count = 0;
}

static void copy_lines(lr_device *device, lr_lane lane, const lr_lines_copy *lines) {
    mock_state *state = device->state;
    if (lane != LR_DOWN_LANE) {
        copy_now(device, lines);
        return;
    }
    if (state->late_count == MOST_LATE_COPIES)
        make_late_copies(device);
    state->late_copies[state->late_count++] = *lines;
}

static const char *synchronize(lr_device *device) {
    mock_controls *controls = &linrail_mock_controls;
    if (((const mock_state *)device->state)->recording)
        abort();
    make_late_copies(device);
    bool fails = is_failing();
    controls->synchronizations++;
    if (fails && controls->faults.is_sticky)
        controls->is_lost = true;
    return fails ? MOCK_FAILURE : NULL;
}

static void mark(lr_device *device, lr_lane lane, int slot) {
    (void)device;
    (void)lane;
    if (slot < 0 || slot >= LR_MARKS)
        abort();
}

static void await_mark(lr_device *device, int slot) {
    (void)slot;
    make_late_copies(device);
}

static void follow(lr_device *device, lr_lane lane, lr_lane leader) {
    (void)lane;
    if (leader == LR_DOWN_LANE)
        make_late_copies(device);
}

static void *stream(lr_device *device) {
    return device->state;
}

/* A timer is the seconds of its start and of its stop. */
static void *create_timer(lr_device *device) {
    (void)device;
    linrail_mock_controls.holdings++;
    return mock_allocate(2, sizeof(double));
}

static void press_timer(lr_device *device, void *timer, bool stops) {
    (void)device;
    ((double *)timer)[stops] = lr_seconds();
}

static double timer_seconds(lr_device *device, void *timer) {
    (void)device;
    const double *presses = timer;
    return presses[1] - presses[0];
}

static void release_timer(lr_device *device, void *timer) {
    (void)device;
    linrail_mock_controls.holdings--;
    free(timer);
}

void offer_lanes(lr_device_services *services) {
    services->copy = copy;
    services->copy_lines = copy_lines;
    services->synchronize = synchronize;
    services->mark = mark;
    services->await_mark = await_mark;
    services->follow = follow;
    services->stream = stream;
    services->create_timer = create_timer;
    services->press_timer = press_timer;
    services->timer_seconds = timer_seconds;
    services->release_timer = release_timer;
}
