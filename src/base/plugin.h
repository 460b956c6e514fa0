/* Plug-ins, which lie in the core library's own folder. */
#ifndef LR_BASE_PLUGIN_H
#define LR_BASE_PLUGIN_H

#include <stddef.h>

/* The address of `symbol` in the plug-in `name`, or NULL and a cause. `remedy` says how to get
 * it. It is never unloaded, since the libraries behind it have handlers to run at exit. */
void *lr_find_plugin(const char *name, const char *symbol, const char *remedy, char *why_not,
                     size_t capacity);

#endif
