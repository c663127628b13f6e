#include "util/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/limit.h"

static const char in_this_library = 0;

/* Links are resolved, since the library may be loaded by another name from another directory. */
bool module_own_directory(char directory[PATH_MAX])
{
    Dl_info library;
    if (!dladdr(&in_this_library, &library) || !realpath(library.dli_fname, directory))
        return false;
    *strrchr(directory, '/') = '\0';
    /* The library with Open MPI's name is kept where no loader looks. */
    static const char aside[] = "/sluice/openmpi";
    const size_t length = strlen(directory), aside_length = strlen(aside);
    if (length > aside_length && strcmp(directory + length - aside_length, aside) == 0)
        directory[length - aside_length] = '\0';
    return true;
}

static void *explained(void *found, char *why, size_t why_size)
{
    if (!found) {
        snprintf(why, why_size, "%s", dlerror());
        limit_name_if_near(why, why_size);
    }
    return found;
}

void *module_load(const char *name, char *why, size_t why_size)
{
    char directory[PATH_MAX], path[PATH_MAX + NAME_MAX];
    if (!module_own_directory(directory)) {
        snprintf(why, why_size, "cannot find the directory of the library, which holds %s.so",
                 name);
        return NULL;
    }
    snprintf(path, sizeof path, "%s/sluice/%s.so", directory, name);
    return explained(dlopen(path, RTLD_NOW | RTLD_LOCAL), why, why_size);
}

void *module_open(const char *name, const char *symbol, char *why, size_t why_size)
{
    void *module = module_load(name, why, why_size);
    return module ? explained(dlsym(module, symbol), why, why_size) : NULL;
}

/* NULL if it has none. */
static const char *soname_of(ElfW(Addr) base, const ElfW(Dyn) * entries)
{
    ElfW(Addr) strings = 0, name = 0;
    for (; entries->d_tag != DT_NULL; entries++) {
        if (entries->d_tag == DT_STRTAB)
            strings = entries->d_un.d_ptr;
        else if (entries->d_tag == DT_SONAME)
            name = entries->d_un.d_val;
    }
    /* The loader has added the base already, except to read-only entries such as the vDSO's. */
    return name ? (const char *)(strings < base ? base + strings : strings) + name : NULL;
}

static int has_soname(struct dl_phdr_info *library, size_t size, void *wanted)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Addr) entries = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        const char *name = soname_of(library->dlpi_addr, (const ElfW(Dyn) *)entries);
        return name && strcmp(name, wanted) == 0;
    }
    return false;
}

bool module_is_loaded(const char *soname)
{
    return dl_iterate_phdr(has_soname, (void *)soname);
}

bool module_on_exit(void (*handler)(int status, void *unused))
{
    Dl_info library;
    if (dladdr(&in_this_library, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return on_exit(handler, NULL) == 0;
}
