/* Mirrors the memory of created and dynamic windows, and keeps the mirrors of accesses until their
 * epochs end. A window's memory and its mirror are compared around each call that can synchronize.
 */
#include "gpu/mirror/mirror.h"

enum { ALL_TARGETS = -99, NO_TARGET = -98 };

typedef struct Region {
    struct Region *next;
    MPI_Win win;
    Mirror *mirror;
} Region;

static Region *regions;
static Pending *accesses;
static unsigned long accesses_made;

/* Returns how many accesses have been made so far: only those end with the call that follows. */
static unsigned long begin_synchronizing(void)
{
    pthread_mutex_lock(&mirror_lock);
    for (const Region *region = regions; region; region = region->next)
        mirrors_push(region->mirror);
    const unsigned long made = accesses_made;
    pthread_mutex_unlock(&mirror_lock);
    return made;
}

static int end_synchronizing(int error, MPI_Win win, int target, unsigned long made)
{
    pthread_mutex_lock(&mirror_lock);
    for (Pending **link = &accesses; !error && target != NO_TARGET && *link;) {
        Pending *access = *link;
        if (access->win == win && access->serial < made &&
            (target == ALL_TARGETS || access->target == target)) {
            *link = access->next_access;
            pending_complete(access);
        } else {
            link = &access->next_access;
        }
    }
    for (const Region *region = regions; region; region = region->next)
        mirrors_pull(region->mirror);
    pull_abandoned();
    pthread_mutex_unlock(&mirror_lock);
    return error;
}

void begin_blocking(void)
{
    begin_synchronizing();
}

int end_blocking(Mirror *mirrors, int error)
{
    return end_synchronizing(end_local(mirrors, error), MPI_WIN_NULL, NO_TARGET, 0);
}

int end_access(Mirror *mirrors, int error, const MPI_Request *request, MPI_Win win, int target)
{
    if (error || !mirrors)
        return end_local(mirrors, error);
    Pending *access = pending_new(mirrors);
    access->users = 1;
    access->win = win;
    access->target = target;
    if (request)
        keep_for_request(access, *request);
    pthread_mutex_lock(&mirror_lock);
    access->serial = accesses_made++;
    access->next_access = accesses;
    accesses = access;
    pthread_mutex_unlock(&mirror_lock);
    return error;
}

#define SYNCHRONIZES(name, parameters, arguments, target)                       \
    int MPI_Win_##name parameters                                               \
    {                                                                           \
        const unsigned long made = begin_synchronizing();                       \
        return end_synchronizing(PMPI_Win_##name arguments, win, target, made); \
    }

SYNCHRONIZES(fence, (int mode, MPI_Win win), (mode, win), ALL_TARGETS)
SYNCHRONIZES(post, (MPI_Group group, int mode, MPI_Win win), (group, mode, win), NO_TARGET)
SYNCHRONIZES(start, (MPI_Group group, int mode, MPI_Win win), (group, mode, win), NO_TARGET)
SYNCHRONIZES(complete, (MPI_Win win), (win), ALL_TARGETS)
SYNCHRONIZES(wait, (MPI_Win win), (win), NO_TARGET)
SYNCHRONIZES(test, (MPI_Win win, int *flag), (win, flag), NO_TARGET)
SYNCHRONIZES(lock, (int type, int rank, int mode, MPI_Win win), (type, rank, mode, win), NO_TARGET)
SYNCHRONIZES(unlock, (int rank, MPI_Win win), (rank, win), rank)
SYNCHRONIZES(lock_all, (int mode, MPI_Win win), (mode, win), NO_TARGET)
SYNCHRONIZES(unlock_all, (MPI_Win win), (win), ALL_TARGETS)
SYNCHRONIZES(flush, (int rank, MPI_Win win), (rank, win), rank)
SYNCHRONIZES(flush_local, (int rank, MPI_Win win), (rank, win), rank)
SYNCHRONIZES(flush_all, (MPI_Win win), (win), ALL_TARGETS)
SYNCHRONIZES(flush_local_all, (MPI_Win win), (win), ALL_TARGETS)
SYNCHRONIZES(sync, (MPI_Win win), (win), NO_TARGET)

int MPI_Barrier(MPI_Comm comm)
{
    begin_blocking();
    return end_blocking(NULL, PMPI_Barrier(comm));
}

/* It completes the requests that were freed while active. */
int MPI_Finalize(void)
{
    return end_blocking(NULL, PMPI_Finalize());
}

/* ---- Regions ---- */

static void *mirror_region(Mirror **mirror, void *base, MPI_Aint size)
{
    return mirror_add(mirror, base, (Span){.high = size}, RECEIVE);
}

static int keep_region(Mirror *mirror, int error, const MPI_Win *win)
{
    if (error || !mirror)
        return end_local(mirror, error);
    Region *region = allocate(sizeof *region);
    pthread_mutex_lock(&mirror_lock);
    *region = (Region){regions, *win, mirror};
    regions = region;
    pthread_mutex_unlock(&mirror_lock);
    return error;
}

/* With `base` NULL, all of the window's. */
static void drop_regions(MPI_Win win, const void *base)
{
    pthread_mutex_lock(&mirror_lock);
    for (Region **link = &regions; *link;) {
        Region *region = *link;
        if (region->win == win && (!base || region->mirror->host == base)) {
            *link = region->next;
            mirrors_end(region->mirror);
            free(region);
        } else {
            link = &region->next;
        }
    }
    pthread_mutex_unlock(&mirror_lock);
}

/* From a region's memory to its mirror, or back. Any other address stays. */
static void *translate(const void *address, bool to_gpu)
{
    pthread_mutex_lock(&mirror_lock);
    for (const Region *region = regions; region; region = region->next) {
        const Mirror *mirror = region->mirror;
        const size_t offset = (uintptr_t)address - (uintptr_t)(to_gpu ? mirror->host : mirror->gpu);
        if (offset < mirror->bytes) {
            address = (to_gpu ? mirror->gpu : mirror->host) + offset;
            break;
        }
    }
    pthread_mutex_unlock(&mirror_lock);
    return (void *)address;
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    Mirror *mirror = NULL;
    base = mirror_region(&mirror, base, size);
    return keep_region(mirror, PMPI_Win_create(base, size, unit, info, comm, win), win);
}

int MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                     MPI_Win *win)
{
    Mirror *mirror = NULL;
    base = mirror_region(&mirror, base, size);
    return keep_region(mirror, PMPI_Win_create_c(base, size, unit, info, comm, win), win);
}

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    Mirror *mirror = NULL;
    base = mirror_region(&mirror, base, size);
    return keep_region(mirror, PMPI_Win_attach(win, base, size), &win);
}

int MPI_Win_detach(MPI_Win win, const void *base)
{
    const int error = PMPI_Win_detach(win, translate(base, true));
    if (!error && base)
        drop_regions(win, base);
    return error;
}

int MPI_Win_free(MPI_Win *win)
{
    const MPI_Win freed = win ? *win : MPI_WIN_NULL;
    const unsigned long made = begin_synchronizing();
    const int error = end_synchronizing(PMPI_Win_free(win), freed, ALL_TARGETS, made);
    if (!error)
        drop_regions(freed, NULL);
    return error;
}

/* Others reach attached memory by this address. */
int MPI_Get_address(const void *location, MPI_Aint *address)
{
    return PMPI_Get_address(translate(location, true), address);
}

int MPI_Win_get_attr(MPI_Win win, int key, void *value, int *flag)
{
    const int error = PMPI_Win_get_attr(win, key, value, flag);
    if (!error && key == MPI_WIN_BASE)
        *(void **)value = translate(*(void **)value, false);
    return error;
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base)
{
    const int error = PMPI_Win_shared_query(win, rank, size, unit, base);
    if (!error)
        *(void **)base = translate(*(void **)base, false);
    return error;
}
