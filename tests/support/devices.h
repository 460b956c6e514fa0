/* Runs a program's tests on every device. Each test gets the device's shared context as its state,
 * and fails if it leaves any of that context's memory in use.
 *
 * LINRAIL_TEST_DEVICE=cpu or cuda leaves the other device out. LINRAIL_REQUIRE_CUDA=1 makes a
 * missing GPU a failure. LINRAIL_TEST_CASE names the only tests to run, with * for any text. */
#ifndef TESTS_SUPPORT_DEVICES_H
#define TESTS_SUPPORT_DEVICES_H

#include "base/context.h"
#include "base/integers.h"
#include "support/cleanup.h"
#include "support/testing.h"

/* All return the program's exit code. The second is for tests that no device bears on, and the
 * third for those that only a GPU does. */
#define RUN_ON_EACH_DEVICE(tests) run_on_each_device(tests, LR_COUNT(tests))
#define RUN_ON_CPU(tests) run_on_cpu(tests, LR_COUNT(tests))
#define RUN_ON_GPU(tests) run_on_gpu(tests, LR_COUNT(tests))

int run_on_each_device(struct CMUnitTest *tests, size_t count);
int run_on_cpu(struct CMUnitTest *tests, size_t count);
int run_on_gpu(struct CMUnitTest *tests, size_t count);

linrail_device_kind tested_device(void);
bool testing_gpu(void);

/* The tested device's own kind of memory, and the account that it is charged to. */
linrail_memory tested_memory(void);
lr_account *tested_account(linrail_context *context);

/* How often the context has asked for memory of either kind. */
int64_t requests_so_far(const linrail_context *context);

/* A further context, until the case or the test ends. `struct_size` is filled in. */
linrail_context *new_context(linrail_context_options options);

/* A context for the tested device that may use only so much of that device's memory. */
linrail_context *limited_context(int64_t bytes);

/* Copies of host bytes in either kind of memory and back, until the case or the test ends. */
void *place(linrail_context *context, linrail_memory memory, const void *from, int64_t bytes);
void *retrieve(linrail_context *context, linrail_memory memory, const void *from, int64_t bytes);

/* Copies host bytes into an array that lies in either kind of memory. */
void deposit(linrail_context *context, linrail_memory memory, void *to, const void *from,
             int64_t bytes);

#endif
