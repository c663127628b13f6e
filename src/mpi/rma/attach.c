/* The memory of dynamic windows. */
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "generated/rma.h"
#include "mpi/core/registration.h"
#include "mpi/rma/win.h"

typedef struct MPIR_Region {
    uintptr_t start, end;
    MPIR_Registration *registration; /* or NULL */
} Region;

/* How many regions start at or before `address`. */
static size_t count_up_to(const MPIR_Win *win, uintptr_t address)
{
    size_t low = 0, high = win->region_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (win->regions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A span may run on from one region into the next. */
static bool covers(const MPIR_Win *win, const struct iovec *span)
{
    const uintptr_t end = (uintptr_t)span->iov_base + span->iov_len;
    uintptr_t address = (uintptr_t)span->iov_base;
    do {
        const size_t count = count_up_to(win, address);
        if (count == 0 || win->regions[count - 1].end <= address)
            return false;
        address = win->regions[count - 1].end;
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

static int check_dynamic(const MPIR_Win *win)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPI_SUCCESS;
    return MPIR_Bad_object(MPI_ERR_RMA_FLAVOR, "win", -1, win,
                           "was not made by MPI_Win_create_dynamic");
}

static int make_room(MPIR_Win *win)
{
    if (win->region_count < win->region_capacity)
        return MPI_SUCCESS;
    const size_t capacity = size_max(2 * win->region_capacity, 8);
    Region *larger = reallocarray(win->regions, capacity, sizeof *larger);
    if (!larger)
        return MPIR_Error(MPI_ERR_RMA_ATTACH, "out of memory for the list of attached regions");
    win->regions = larger;
    win->region_capacity = capacity;
    return MPI_SUCCESS;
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
    const uintptr_t start = (uintptr_t)base, end = start + (uintptr_t)size;
    const size_t index = count_up_to(win, end - 1);
    if (index > 0 && win->regions[index - 1].end > start)
        return MPIR_Error(MPI_ERR_RMA_ATTACH, "the %ld bytes at %p overlap what is attached at %p",
                          (long)size, base, (void *)win->regions[index - 1].start);
    TRY(make_room(win));

    Region *region = &win->regions[index];
    memmove(region + 1, region, (win->region_count++ - index) * sizeof *region);
    *region = (Region){start, end,
                       MPIR_Register(&(MPID_Data){base, (size_t)size, NULL}, win->comm,
                                     MPID_ANY_SOURCE, MPID_MEM_READ | MPID_MEM_WRITE)};
    return MPI_SUCCESS;
}

int MPIR_Win_detach(MPIR_Win *win, const void *base)
{
    TRY(check_dynamic(win));
    const size_t count = count_up_to(win, (uintptr_t)base);
    if (count > 0 && win->regions[count - 1].start == (uintptr_t)base) {
        Region *region = &win->regions[count - 1];
        MPIR_Release(region->registration);
        memmove(region, region + 1, (win->region_count-- - count) * sizeof *region);
    } else if (win->empty_region_count > 0) {
        win->empty_region_count--;
    } else {
        return MPIR_Error(MPI_ERR_BASE, "no attached memory starts at %p", base);
    }
    return MPI_SUCCESS;
}

void MPIR_Win_detach_all(MPIR_Win *win)
{
    for (size_t i = 0; i < win->region_count; i++)
        MPIR_Release(win->regions[i].registration);
    free(win->regions);
}
