/* The libraries of other MPIs whose place Sluice can take. */
#ifndef SLUICE_DROPIN_LIBRARIES_H
#define SLUICE_DROPIN_LIBRARIES_H

#include <stdbool.h>
#include <string.h>

typedef struct dropin_library {
    const char *soname;
    const char *abi;    /* as configure's --with-abi has it */
    const char *folder; /* where ours is, from lib/sluice */
    bool has_device;    /* ours is not just a layer on another, and looks for files near itself */
} dropin_library;

/* Given a soname, or the name of a file with a longer version. NULL for any other. */
static inline const dropin_library *dropin_library_named(const char *name)
{
    static const dropin_library libraries[] = {
        {"libmpi.so.12", "mpich", "mpich", true},
        {"libmpicxx.so.12", "mpich", "mpich", false},
        {"libmpifort.so.12", "mpich", "mpich", false},
        {"libmpich.so.12", "mpich", "mpich", false},
        {"libmpichcxx.so.12", "mpich", "mpich", false},
        {"libmpichfort.so.12", "mpich", "mpich", false},
        {"libmpi_abi.so.1", "standard", "..", true},
        {"libmpi.so.40", "openmpi", "openmpi", true},
        {"libmpi_cxx.so.40", "openmpi", "openmpi", false},
        {"libmpi_mpifh.so.40", "openmpi", "openmpi", false},
        {"libmpi_usempi_ignore_tkr.so.40", "openmpi", "openmpi", false},
        {"libmpi_usempif08.so.40", "openmpi", "openmpi", false},
    };
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        const size_t length = strlen(libraries[i].soname);
        if (strncmp(name, libraries[i].soname, length) == 0 &&
            (name[length] == '\0' || name[length] == '.'))
            return &libraries[i];
    }
    return NULL;
}

#endif
