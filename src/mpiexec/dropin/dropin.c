/* Sluice's libraries are preloaded, because an RPATH, which conda's binaries have, comes before
 * LD_LIBRARY_PATH. The loader does not look for a soname that it already has. */
#include "mpiexec/dropin/dropin.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/dropin/linkage.h"
#include "mpiexec/options/options.h"
#include "util/text.h"

#ifndef LIBDIR_FROM_BINDIR
#define LIBDIR_FROM_BINDIR "../lib"
#endif

typedef enum family { NO_MPI, MPICH_ABI, STANDARD_ABI, OPEN_MPI } family;

static const char *const MPICH_SONAMES[] = {
    "libmpi.so.12",   "libmpifort.so.12",   "libmpicxx.so.12",
    "libmpich.so.12", "libmpichfort.so.12", "libmpichcxx.so.12",
};
static const char *const STANDARD_SONAME = "libmpi_abi.so.1";

static family family_of(const char *soname)
{
    static const char *const open_mpi[] = {"libmpi.so.20", "libmpi.so.40", "libmpi.so.80",
                                           "libmpi_mpifh.so"};
    for (size_t i = 0; i < COUNT_OF(MPICH_SONAMES); i++)
        if (strcmp(soname, MPICH_SONAMES[i]) == 0)
            return MPICH_ABI;
    for (size_t i = 0; i < COUNT_OF(open_mpi); i++)
        if (text_starts_with(soname, open_mpi[i]))
            return OPEN_MPI;
    return strcmp(soname, STANDARD_SONAME) == 0 ? STANDARD_ABI : NO_MPI;
}

/* The first library of an MPI that the program needs, or "". */
static const char *find_mpi(const linkage *links)
{
    for (size_t i = 0; i < links->needed.count; i++)
        if (family_of(links->needed.items[i]) != NO_MPI)
            return links->needed.items[i];
    return "";
}

/* Writes the real path of the file's folder, and then `relative`, if there is such a file. */
static bool find_beside(const char *file, const char *relative, char found[PATH_MAX])
{
    if (!realpath(file, found))
        return false;
    char *path = text_of("%.*s/%s", (int)(strrchr(found, '/') - found), found, relative);
    const bool exists = realpath(path, found) != NULL;
    free(path);
    return exists;
}

/* ---- Dropping in ---- */

/* What the user preloads stays first: it may be a profiler, which must see MPI's calls. */
static void add_preloads(program *app, const strings *libraries)
{
    const char *given = program_getenv(app, "LD_PRELOAD");
    char *list = text_of("%s", given ? given : "");
    for (size_t i = 0; i < libraries->count; i++) {
        char *longer = text_of("%s%s%s", list, list[0] ? ":" : "", libraries->items[i]);
        free(list);
        list = longer;
    }
    strings_add(&app->variables, "LD_PRELOAD=%s", list);
    free(list);
}

static int preload(program *app, const char *folder, const char *const sonames[], size_t count)
{
    char libdir[PATH_MAX];
    if (!find_beside("/proc/self/exe", LIBDIR_FROM_BINDIR, libdir))
        return refuse(PMI_ERROR, "--drop-in cannot find Sluice's libraries; run `make install`");
    if (strpbrk(libdir, " :"))
        return refuse(PMI_ERROR, "--drop-in cannot preload from '%s', which has a blank or a colon",
                      libdir);
    strings libraries = {0};
    int status = PMI_OK;
    for (size_t i = 0; i < count && status == PMI_OK; i++) {
        strings_add(&libraries, "%s/%s%s", libdir, folder, sonames[i]);
        if (access(libraries.items[i], R_OK) != 0)
            status = refuse(PMI_ERROR, "--drop-in needs %s; configure Sluice with --with-abi=both",
                            libraries.items[i]);
    }
    if (status == PMI_OK)
        add_preloads(app, &libraries);
    strings_free(&libraries);
    return status;
}

static int drop_in(program *app, const char *soname)
{
    if (family_of(soname) == OPEN_MPI)
        return refuse(PMI_ERROR,
                      "'%s' is linked to Open MPI (%s), whose programs cannot be dropped in; "
                      "rebuild it with Sluice's mpicc, or install its build for MPICH",
                      app->argv.items[0], soname);
    if (family_of(soname) == STANDARD_ABI)
        return preload(app, "", &STANDARD_SONAME, 1);
    /* Otherwise mpi4py opens the MPI beside it, by its path, to see which ABI that has. */
    strings_add(&app->variables, "MPI4PY_MPIABI=mpich");
    return preload(app, "sluice/mpich/", MPICH_SONAMES, COUNT_OF(MPICH_SONAMES));
}

/* ---- The notice ---- */

static bool search(const program *app, const char *folders, const char *soname,
                   char found[PATH_MAX])
{
    static const char own_folder[] = "$ORIGIN";
    bool exists = false;
    while (!exists && folders && *(folders += strspn(folders, ":"))) {
        const int length = (int)strcspn(folders, ":");
        char *path = text_of("%.*s/%s", length, folders, soname);
        exists = text_starts_with(path, own_folder)
                     ? find_beside(app->file, path + strlen(own_folder), found)
                     : realpath(path, found) != NULL;
        free(path);
        folders += length;
    }
    return exists;
}

/* Ours is in the folder "sluice", or beside it, or beside our file for pkg-config. */
static bool is_ours(const char *library)
{
    char mark[PATH_MAX];
    return strstr(library, "/sluice/mpich/") || find_beside(library, "sluice", mark) ||
           find_beside(library, "pkgconfig/sluice-abi.pc", mark);
}

/* Looks where the loader would, but for its cache. */
static bool loads_another_mpi(const program *app, const linkage *links, const char *soname)
{
    const char *preloaded = program_getenv(app, "LD_PRELOAD");
    if (preloaded && strstr(preloaded, soname))
        return false; /* the user has chosen */
    char library[PATH_MAX];
    if (!search(app, links->runpath ? NULL : links->rpath, soname, library) &&
        !search(app, program_getenv(app, "LD_LIBRARY_PATH"), soname, library) &&
        !search(app, links->runpath, soname, library))
        return text_starts_with(soname, "libmpich"); /* no cache has ours by such a name */
    return !is_ours(library);
}

static void give_notice(const program *app, const linkage *links, const char *soname)
{
    static bool has_told;
    const family kind = family_of(soname);
    if (has_told || kind == NO_MPI || (kind != OPEN_MPI && !loads_another_mpi(app, links, soname)))
        return;
    has_told = true;
    fprintf(stderr, "mpiexec: '%s' is linked to %s (%s)%s\n", app->argv.items[0],
            kind == OPEN_MPI ? "Open MPI" : "another MPI", soname,
            kind == OPEN_MPI ? ", whose programs cannot be dropped in; rebuild it with Sluice's "
                               "mpicc, or start it with Open MPI's mpirun"
                             : "; to run it on Sluice, add --drop-in");
}

int dropin_prepare(program *app)
{
    linkage links = linkage_read(app->file);
    int status = PMI_OK;
    if (options.drop_in)
        status = drop_in(app, find_mpi(&links));
    else
        give_notice(app, &links, find_mpi(&links));
    linkage_free(&links);
    return status;
}
