/* Prints a line for each kernel that a program launches. CUDA's driver loads it if
 * CUDA_INJECTION64_PATH names it. */
#include <cstdio>
#include <cupti.h>

static void CUPTIAPI print_launch(void *, CUpti_CallbackDomain, CUpti_CallbackId,
                                  const void *details) {
    auto call = static_cast<const CUpti_CallbackData *>(details);
    if (call->callbackSite == CUPTI_API_ENTER && call->symbolName)
        printf("launch %s\n", call->symbolName);
}

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    CUpti_SubscriberHandle subscriber;
    if (cuptiSubscribe(&subscriber, print_launch, nullptr) != CUPTI_SUCCESS)
        return 0;
    const CUpti_CallbackId calls[] = {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx};
    for (CUpti_CallbackId call : calls)
        cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
    return 1;
}
