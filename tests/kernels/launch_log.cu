/* Prints a line for each kernel that a program launches. CUDA's driver loads it if
 * CUDA_INJECTION64_PATH names it. */
#include <cstdio>
#include <cstring>
#include <cupti.h>
#include <initializer_list>

static void CUPTIAPI print_launch(void *, CUpti_CallbackDomain, CUpti_CallbackId,
                                  const void *details) {
    auto call = static_cast<const CUpti_CallbackData *>(details);
    if (call->callbackSite != CUPTI_API_ENTER || !strstr(call->functionName, "LaunchKernel"))
        return;
    if (call->symbolName)
        printf("launch %s\n", call->symbolName);
}

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    CUpti_SubscriberHandle subscriber;
    CUptiResult status = cuptiSubscribe(&subscriber, print_launch, nullptr);
    for (auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API})
        if (status == CUPTI_SUCCESS)
            status = cuptiEnableDomain(1, subscriber, domain);
    if (status != CUPTI_SUCCESS)
        fprintf(stderr, "CUPTI failed with status %d\n", status);
    return status == CUPTI_SUCCESS;
}
