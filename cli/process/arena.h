/* Memory that lasts until the command ends. If there is none, the command ends with the status
 * out_of_memory, so callers need not check. */
#ifndef CLI_ARENA_H
#define CLI_ARENA_H

#include <stddef.h>
#include <stdint.h>

/* Filled with zeros. */
__attribute__((returns_nonnull)) void *arena_allocate(int64_t count, size_t size);

__attribute__((returns_nonnull, format(printf, 1, 2))) char *arena_format(const char *format, ...);

/* NULL for NULL. */
const char *arena_copy(const char *text);

void arena_release(void);

#endif
