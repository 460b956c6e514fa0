/* The mock GPU's controls, for the tests that run on it. */
#ifndef TESTS_FAULTS_MOCK_H
#define TESTS_FAULTS_MOCK_H

#include "mock_gpu/controls.h"

/* NULL unless the tested device is the mock. */
mock_controls *find_mock(void);

/* The same, but the test is skipped without it. All its faults end with the case or the test. */
mock_controls *require_mock(void);

/* Numbers the synchronizations and the requests from 1 again, and has a lost GPU back. */
void set_faults(mock_controls *mock, mock_faults faults);

#endif
