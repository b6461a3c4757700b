#include "library.h"

#include "common.h"

#include <dlfcn.h>
#include <string.h>

#define LINK_FUNCTION(name) bary_##name,

const library linked_library = {FOR_EACH_LIBRARY_FUNCTION(LINK_FUNCTION)};

static void load_function(void *handle, const char *name, void *function_pointer) {
    void *address = dlsym(handle, name);
    if (!address)
        exit_with_error("%s", dlerror());
    memcpy(function_pointer, &address, sizeof address);
}

#define LOAD_FUNCTION(name) load_function(handle, "bary_" #name, &loaded.name);

library load_library(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        exit_with_error("%s", dlerror());
    library loaded;
    FOR_EACH_LIBRARY_FUNCTION(LOAD_FUNCTION)
    return loaded;
}
