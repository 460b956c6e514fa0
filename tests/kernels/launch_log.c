/* Prints a line for each kernel that a program launches. CUDA's driver loads it if
 * CUDA_INJECTION64_PATH names it. */
#include <cupti.h>
#include <stdio.h>
#include <string.h>

static void CUPTIAPI print_launch(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                  const void *details) {
    (void)unused;
    (void)domain;
    (void)id;
    const CUpti_CallbackData *call = details;
    if (call->callbackSite != CUPTI_API_ENTER || !strstr(call->functionName, "LaunchKernel"))
        return;
    if (call->symbolName)
        printf("launch %s\n", call->symbolName);
}

/* The driver calls it by this name. */
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult status = cuptiSubscribe(&subscriber, print_launch, NULL);
    if (status == CUPTI_SUCCESS)
        status = cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    if (status != CUPTI_SUCCESS)
        fprintf(stderr, "CUPTI failed with status %d\n", status);
    return status == CUPTI_SUCCESS;
}
