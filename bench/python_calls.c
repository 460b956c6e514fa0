/* The C side of python_calls.py: repeats a call of the core on the package's own plan. */
#include <linrail/linrail.h>

typedef linrail_status with_operation(void *, linrail_operation, const void *, const void *);
typedef linrail_status with_two_views(void *, const void *, const void *);

int repeat_with_operation(int calls, with_operation *call, void *plan, void *in, void *out) {
    int status = LINRAIL_OK;
    for (; calls > 0 && status == LINRAIL_OK; calls--)
        status = (int)call(plan, LINRAIL_PLAIN, in, out);
    return status;
}

int repeat_with_two_views(int calls, with_two_views *call, void *plan, void *in, void *out) {
    int status = LINRAIL_OK;
    for (; calls > 0 && status == LINRAIL_OK; calls--)
        status = (int)call(plan, in, out);
    return status;
}
