/* src/dropin/auditor.c does the dropping in, inside each rank. This turns it on. */
#include "mpiexec/dropin/dropin.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dropin/libraries.h"
#include "mpiexec/dropin/linkage.h"
#include "mpiexec/options/options.h"
#include "util/text.h"

#ifndef LIBDIR_FROM_BINDIR
#define LIBDIR_FROM_BINDIR "../lib"
#endif

/* The first library that the program needs and whose name starts so, or NULL. */
static const char *find_needed(const linkage *links, const char *start)
{
    for (size_t i = 0; i < links->needed.count; i++)
        if (text_starts_with(links->needed.items[i], start))
            return links->needed.items[i];
    return NULL;
}

/* The first library of an MPI that the program needs and that Sluice can replace, or NULL. */
static const dropin_library *find_mpi(const linkage *links)
{
    const dropin_library *mpi = NULL;
    for (size_t i = 0; i < links->needed.count && !mpi; i++)
        mpi = dropin_library_named(links->needed.items[i]);
    return mpi;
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

/* glibc skips a longer item of LD_AUDIT without a word, and would load the other MPI. */
enum { LONGEST_AUDITOR_PATH = 254 };

/* Puts an item first in a list with colons. A job that drops in may have started this one. */
static void add_to_list(program *app, const char *variable, const char *item)
{
    const char *given = program_getenv(app, variable);
    if (!given || !given[0])
        strings_add(&app->variables, "%s=%s", variable, item);
    else if (strstr(given, item))
        strings_add(&app->variables, "%s=%s", variable, given);
    else
        strings_add(&app->variables, "%s=%s:%s", variable, item, given);
}

/* Under an auditor, glibc sizes each thread's static storage before it has seen the libraries, so
 * theirs must fit into its reserve. jemalloc needs 3 KiB, and gcc 12's ThreadSanitizer 768 KiB.
 * The reserve comes out of each thread's stack, which may have just 16 KiB. */
static const char *thread_storage_for(const linkage *links)
{
    const bool needs_much = find_needed(links, "libtsan.") || find_needed(links, "liblsan.");
    return needs_much ? "glibc.rtld.optional_static_tls=1048576"
                      : "glibc.rtld.optional_static_tls=8192";
}

static bool is_installed(const char *folder, const char *name, char found[PATH_MAX])
{
    char *relative = text_of(LIBDIR_FROM_BINDIR "/sluice/%s/%s", folder, name);
    const bool exists = find_beside("/proc/self/exe", relative, found);
    free(relative);
    return exists;
}

static int drop_in(program *app, const linkage *links, const dropin_library *mpi)
{
    char path[PATH_MAX];
    if (mpi && !is_installed(mpi->folder, mpi->soname, path))
        return refuse(PMI_ERROR, "'%s' needs %s; configure Sluice with --with-abi=all",
                      app->argv.items[0], mpi->soname);
    if (!is_installed("dropin", "auditor.so", path))
        return refuse(PMI_ERROR, "--drop-in cannot find Sluice's libraries; run `make install`");
    if (strchr(path, ':'))
        return refuse(PMI_ERROR, "--drop-in cannot load '%s', whose path has a colon", path);
    if (strlen(path) > LONGEST_AUDITOR_PATH)
        return refuse(PMI_ERROR, "--drop-in needs a shorter prefix: over %d bytes are in '%s'",
                      LONGEST_AUDITOR_PATH, path);
    add_to_list(app, "LD_AUDIT", path);
    add_to_list(app, "GLIBC_TUNABLES", thread_storage_for(links));
    return PMI_OK;
}

/* ---- Without the option ---- */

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
    return strstr(library, "/sluice/mpich/") || strstr(library, "/sluice/openmpi/") ||
           find_beside(library, "sluice", mark) ||
           find_beside(library, "pkgconfig/sluice-abi.pc", mark);
}

static bool mentions(const program *app, const char *variable, const char *text)
{
    const char *value = program_getenv(app, variable);
    return value && strstr(value, text);
}

/* Looks where the loader would, but for its cache. */
static bool loads_another_mpi(const program *app, const linkage *links, const dropin_library *mpi)
{
    const char *soname = mpi->soname;
    if (mentions(app, "LD_PRELOAD", soname) || mentions(app, "LD_AUDIT", "/sluice/dropin/"))
        return false; /* the user has chosen */
    char library[PATH_MAX];
    if (search(app, links->runpath ? NULL : links->rpath, soname, library) ||
        search(app, program_getenv(app, "LD_LIBRARY_PATH"), soname, library) ||
        search(app, links->runpath, soname, library))
        return !is_ours(library);
    /* No cache has ours by these names. */
    return text_starts_with(soname, "libmpich") || strcmp(mpi->abi, "openmpi") == 0;
}

/* MPICH's ranks can join through mpiexec. Open MPI's cannot, and each would be a world of one. */
static int run_foreign(program *app, const linkage *links, const dropin_library *mpi)
{
    static bool has_told;
    const bool is_open_mpi = strcmp(mpi->abi, "openmpi") == 0;
    if (is_open_mpi)
        TRY(drop_in(app, links, mpi));
    if (!has_told)
        fprintf(stderr, "mpiexec: '%s' is linked to %s (%s)%s\n", app->argv.items[0],
                is_open_mpi ? "Open MPI" : "another MPI", mpi->soname,
                is_open_mpi ? ", and runs on Sluice as with --drop-in"
                            : "; to run it on Sluice, add --drop-in");
    has_told = true;
    return PMI_OK;
}

static int prepare(program *app, const linkage *links)
{
    const dropin_library *mpi = find_mpi(links);
    const char *other = find_needed(links, "libmpi.so.20");
    other = other ? other : find_needed(links, "libmpi.so.80");
    if (other)
        return refuse(PMI_ERROR,
                      "'%s' is linked to a version of Open MPI (%s) that cannot be dropped in; "
                      "rebuild it with Sluice's mpicc",
                      app->argv.items[0], other);
    if (options.drop_in)
        return drop_in(app, links, mpi);
    return mpi && loads_another_mpi(app, links, mpi) ? run_foreign(app, links, mpi) : PMI_OK;
}

int dropin_prepare(program *app)
{
    linkage links = linkage_read(app->file);
    const int status = prepare(app, &links);
    linkage_free(&links);
    return status;
}
