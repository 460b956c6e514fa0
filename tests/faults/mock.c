#include "faults/mock.h"

#include "base/plugin.h"
#include "support/devices.h"

mock_controls *find_mock(void) {
    char why_not[LR_MESSAGE_CAPACITY];
    return testing_gpu() ? lr_find_plugin("liblinrail_cuda.so", "linrail_mock_controls", "tests",
                                          why_not, sizeof why_not)
                         : NULL;
}

void set_faults(mock_controls *mock, mock_faults faults) {
    mock->faults = faults;
    mock->is_lost = false;
    mock->synchronizations = 0;
    mock->requests = 0;
}

static void end_faults(void *mock) {
    set_faults(mock, (mock_faults){0});
}

mock_controls *require_mock(void) {
    mock_controls *mock = find_mock();
    if (!mock)
        skip();
    defer(end_faults, mock);
    return mock;
}
