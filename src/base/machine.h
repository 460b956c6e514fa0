/* What the operating system says about the host. */
#ifndef LR_BASE_MACHINE_H
#define LR_BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* The cores that the process may use, by affinity, its control group and OMP_NUM_THREADS. */
int lr_machine_cores(void);

/* The same, whatever OpenMP is told to use. */
int lr_machine_processors(void);

/* The cores' worth of time that its control group may use; INT32_MAX if there is no limit. */
int64_t lr_machine_core_quota(void);

int64_t lr_machine_memory(void);

/* What the process can still take without swapping or passing its control group's limit. */
int64_t lr_machine_free_memory(void);

void lr_machine_model(char *model, size_t capacity);

/* One core's nominal float64 rate: clock times vector width times two fused multiply-adds. */
double lr_machine_core_flops(void);
int lr_machine_vector_doubles(void);

#endif
