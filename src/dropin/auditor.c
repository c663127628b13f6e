/* An auditor for the loader (see rtld-audit), which gives it Sluice's library whenever it looks for
 * one of another MPI. Preloading could not do that: the ABIs have the same function names, so only
 * the one that a process asks for may be loaded, and Python asks long after it has started.
 *
 * The loader calls these under its own lock, and gives them a C library of their own. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "dropin/imports.h"
#include "dropin/libraries.h"

static char own_folder[PATH_MAX]; /* lib/sluice/dropin */

unsigned la_version(unsigned version)
{
    Dl_info self;
    if (!dladdr(own_folder, &self) || !realpath(self.dli_fname, own_folder))
        return 0;
    *strrchr(own_folder, '/') = '\0';
    return version;
}

/* A path that leads nowhere is left to fail, since programs try several to see which MPI there is.
 * Links are followed, since they also ask for libmpi.so, which any ABI has. */
static const dropin_library *library_meant(const char *name)
{
    const char *slash = strrchr(name, '/');
    if (!slash)
        return dropin_library_named(name);
    char file[PATH_MAX];
    if (strncmp(slash, "/libmpi", strlen("/libmpi")) != 0 || !realpath(name, file))
        return NULL;
    return dropin_library_named(strrchr(file, '/') + 1);
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage)
{
    (void)cookie;
    static char path[2 * PATH_MAX];
    const dropin_library *library = library_meant(name);
    if (!library)
        return (char *)name;
    /* If we replace a file during a search of folders, the loader records our library under that
     * file's path, and ours then looks for its modules in the wrong folder. So in that case we give
     * it an empty library that needs ours by soname, and the loader comes back here for that. */
    if (stage != LA_SER_ORIG && library->has_device)
        snprintf(path, sizeof path, "%s/%s.so", own_folder, library->abi);
    else
        snprintf(path, sizeof path, "%s/../%s/%s", own_folder, library->folder, library->soname);
    if (access(path, R_OK) != 0)
        fprintf(stderr, "sluice: the program needs %s; configure Sluice with --with-abi=all\n",
                library->soname);
    return path;
}

unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    imports_check(object, own_folder);
    return 0; /* no wish to see its calls, which thus cost no more than without an auditor */
}
