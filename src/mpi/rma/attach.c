/* The memory of dynamic windows. */
#include <search.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "generated/rma.h"
#include "mpi/comm/registration.h"
#include "mpi/rma/win.h"
#include "util/valgrind.h"

typedef struct Region {
    uintptr_t start, end;
    MPIR_Registration *registration; /* or NULL */
} Region;

/* Regions that overlap count as equal. Those that are attached never do. */
static int by_address(const void *a, const void *b)
{
    const Region *one = a, *other = b;
    return one->end <= other->start ? -1 : other->end <= one->start;
}

static Region *region_at(const MPIR_Win *win, uintptr_t address)
{
    Region *const *node = tfind(&(Region){address, address + 1, NULL}, &win->regions, by_address);
    return node ? *node : NULL;
}

/* A span may run on from one region into the next. */
static bool covers(const MPIR_Win *win, const struct iovec *span)
{
    const uintptr_t end = (uintptr_t)span->iov_base + span->iov_len;
    uintptr_t address = (uintptr_t)span->iov_base;
    do {
        const Region *region = region_at(win, address);
        if (!region)
            return false;
        address = region->end;
    } while (address < end);
    return true;
}

bool MPIR_Win_is_attached(const MPIR_Win *win, const MPID_Data *data)
{
    struct iovec spans[64];
    for (size_t offset = 0, bytes; offset < data->bytes; offset += bytes) {
        const size_t count = MPID_Spans(data, offset, spans, COUNT_OF(spans), &bytes);
        for (size_t i = 0; i < count; i++)
            if (!covers(win, &spans[i]))
                return false;
    }
    return true;
}

/* ---- The tables that neighbours read. Other regions are reached by messages ---- */

static MPIR_Region_table *lock_table(const MPIR_Win *win, int rank)
{
    MPIR_Accumulate_lock_take(&win->targets[rank].locks->accumulate);
    return &win->region_tables[win->targets[rank].member];
}

static void unlock_table(const MPIR_Win *win, int rank)
{
    MPIR_Accumulate_lock_release(&win->targets[rank].locks->accumulate);
}

static void publish(const MPIR_Win *win, const Region *region)
{
    /* Valgrind does not see what other processes put there. */
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(region->start, region->end - region->start);
    MPIR_Region_table *table = lock_table(win, win->rank);
    if (table->count < COUNT_OF(table->ranges))
        table->ranges[table->count++] = (struct MPIR_Range){region->start, region->end};
    unlock_table(win, win->rank);
}

static void withdraw(const MPIR_Win *win, const Region *region)
{
    MPIR_Region_table *table = lock_table(win, win->rank);
    for (size_t i = 0; i < table->count; i++)
        if (table->ranges[i].start == region->start)
            table->ranges[i] = table->ranges[--table->count];
    unlock_table(win, win->rank);
}

bool MPIR_Win_is_published(const MPIR_Win *win, int rank, uintptr_t start, uintptr_t end)
{
    if (!win->targets[rank].locks || end < start)
        return false;
    const MPIR_Region_table *table = lock_table(win, rank);
    bool is_found = false;
    for (size_t i = 0; i < table->count && !is_found; i++)
        is_found = table->ranges[i].start <= start && end <= table->ranges[i].end;
    unlock_table(win, rank);
    return is_found;
}

/* ---- Attaching and detaching ---- */

static int check_dynamic(const MPIR_Win *win)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPI_SUCCESS;
    return MPIR_Bad_object(MPI_ERR_RMA_FLAVOR, "win", -1, win,
                           "was not made by MPI_Win_create_dynamic");
}

static int no_memory(void)
{
    return MPIR_Error(MPI_ERR_RMA_ATTACH, "out of memory for the list of attached regions");
}

static int add_region(MPIR_Win *win, void *base, size_t size)
{
    Region *region = malloc(sizeof *region);
    if (region)
        *region = (Region){(uintptr_t)base, (uintptr_t)base + size, NULL};
    Region *const *node = region ? tsearch(region, &win->regions, by_address) : NULL;
    if (!node || *node != region) {
        free(region);
        if (!node)
            return no_memory();
        return MPIR_Error(MPI_ERR_RMA_ATTACH, "the %zu bytes at %p overlap what is attached at %p",
                          size, base, (void *)(*node)->start);
    }
    if (!MPIR_Overlap_add(win, region->start, size)) {
        tdelete(region, &win->regions, by_address);
        free(region);
        return no_memory();
    }
    const MPID_Data memory = MPID_Data_classify(base, size, NULL);
    if (win->exposure && MPID_Data_is_addressable(&memory))
        publish(win, region);
    region->registration =
        MPIR_Register(&memory, win->comm, MPID_ANY_SOURCE, MPID_MEM_READ | MPID_MEM_WRITE);
    return MPI_SUCCESS;
}

static void free_region(void *region)
{
    MPIR_Overlap_remove(((Region *)region)->start);
    MPIR_Release(((Region *)region)->registration);
    free(region);
}

/* A region without bytes can never be accessed, and is only counted, for its MPI_Win_detach. */
int MPIR_Win_attach(MPIR_Win *win, void *base, MPI_Aint size)
{
    TRY(check_dynamic(win));
    if (size < 0)
        return MPIR_Bad_value(MPI_ERR_SIZE, "size", -1, size, "must not be negative");
    if (size == 0) {
        win->empty_region_count++;
        return MPI_SUCCESS;
    }
    if (!base)
        return MPIR_Error(MPI_ERR_ARG, "base is NULL, but size is %ld", (long)size);
    if ((uintptr_t)size > UINTPTR_MAX - (uintptr_t)base)
        return MPIR_Bad_value(MPI_ERR_SIZE, "size", -1, size, "that reaches past the last address");
    return add_region(win, base, (size_t)size);
}

int MPIR_Win_detach(MPIR_Win *win, const void *base)
{
    TRY(check_dynamic(win));
    Region *region = region_at(win, (uintptr_t)base);
    if (region && region->start == (uintptr_t)base) {
        withdraw(win, region);
        tdelete(region, &win->regions, by_address);
        free_region(region);
    } else if (win->empty_region_count > 0) {
        win->empty_region_count--;
    } else {
        return MPIR_Error(MPI_ERR_BASE, "no attached memory starts at %p", base);
    }
    return MPI_SUCCESS;
}

void MPIR_Win_detach_all(MPIR_Win *win)
{
    tdestroy(win->regions, free_region);
}
