#include "base/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Resolved at load, since the loader's name for the library may be relative to a working directory
 * that the program later leaves. */
static char library_folder[PATH_MAX];

__attribute__((constructor)) static void find_library_folder(void) {
    Dl_info library;
    if (dladdr(library_folder, &library) && realpath(library.dli_fname, library_folder))
        *strrchr(library_folder, '/') = '\0';
    else
        library_folder[0] = '\0';
}

void *lr_find_plugin(const char *name, const char *symbol, const char *remedy, char *why_not,
                     size_t capacity) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", library_folder, name);
    if (access(path, F_OK) != 0) {
        snprintf(why_not, capacity, "there is no %s in %.300s; %s", name, library_folder, remedy);
        return NULL;
    }
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *address = plugin ? dlsym(plugin, symbol) : NULL;
    if (!address)
        snprintf(why_not, capacity, "the plug-in did not load: %s", dlerror());
    return address;
}
