/* Making and freeing windows. A failure on one rank is a failure on all, so that none waits. */
#include <stdlib.h>
#include <string.h>

#include "generated/rma.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/core/narrow.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "mpi/rma/packet.h"

/* What the program asks for on this rank. */
typedef struct Arguments {
    int flavor;
    void *base;
    MPI_Aint size, disp_unit;
    MPIR_Info *info;
} Arguments;

int MPIR_Win_size(const MPIR_Win *win)
{
    return win->size;
}

/* Frees all but the object itself, which requests may still refer to. */
static void dismantle(MPIR_Win *win)
{
    if (win->server)
        MPIR_Server_stop(win);
    for (int rank = 0; win->targets && rank < win->size; rank++)
        if (win->targets[rank].remote)
            MPID_Remote_close(win->targets[rank].remote);
    if (win->exposure)
        MPID_Exposure_end(win->exposure);
    if (win->is_in_overlap_tree)
        MPIR_Overlap_remove(MPIR_Win_self(win)->base);
    MPIR_Win_detach_all(win);
    MPIR_Segment_free(&win->segment);
    free(win->keys);
    free(win->targets);
    MPIR_Release(win->hints);
    MPIR_Release(win->comm);
    /* The report of a hang looks at these in every window that still has an object. */
    win->comm = NULL;
    win->epoch = MPIR_EPOCH_NONE;
}

static int check_arguments(const Arguments *arguments)
{
    if (arguments->size < 0)
        return MPIR_Bad_value(MPI_ERR_SIZE, "size", -1, arguments->size, "must not be negative");
    if (arguments->disp_unit <= 0)
        return MPIR_Bad_value(MPI_ERR_DISP, "disp_unit", -1, arguments->disp_unit,
                              "must be positive");
    if (arguments->flavor == MPI_WIN_FLAVOR_CREATE && arguments->size > 0 && !arguments->base)
        return MPIR_Error(MPI_ERR_ARG, "base is NULL, but size is %ld", (long)arguments->size);
    if ((uintptr_t)arguments->size > UINTPTR_MAX - (uintptr_t)arguments->base)
        return MPIR_Bad_value(MPI_ERR_SIZE, "size", -1, arguments->size,
                              "that reaches past the last address");
    return MPI_SUCCESS;
}

/* All that this rank can do alone. */
static int prepare(MPIR_Win *win, const Arguments *arguments, const MPIR_Comm *comm)
{
    win->rank = comm->device.rank;
    win->size = MPIR_Comm_members(comm);
    win->flavor = arguments->flavor;
    win->disp_unit = MPIR_Narrow(arguments->disp_unit);
    TRY(check_arguments(arguments));
    win->targets = calloc((size_t)win->size, sizeof *win->targets);
    if (!win->targets)
        return MPIR_No_memory("a window");
    MPIR_Win_self(win)->base = (uintptr_t)arguments->base;
    MPIR_Win_self(win)->is_mapped = true;
    const MPID_Data memory = MPID_Data_classify(arguments->base, (size_t)arguments->size, NULL);
    MPIR_Win_self(win)->is_addressable = MPID_Data_is_addressable(&memory);
    return MPIR_Win_init_hints(win, arguments->info);
}

static int exchange_parts(MPIR_Win *win, const Arguments *arguments, MPIR_Win_part parts[])
{
    MPIR_Win_part *own = &parts[win->rank];
    own->size = arguments->size;
    own->disp_unit = arguments->disp_unit;
    own->alignment = MPIR_Alignment_hint(arguments->info);
    own->allows_gaps = MPIR_Info_flag(arguments->info, "alloc_shared_noncontig", false);
    own->is_crowded = MPIR_Process.crowded;
    own->is_on_gpu = !MPIR_Win_self(win)->is_addressable;
    TRY(MPIR_Coll_allgather(MPI_IN_PLACE, sizeof *parts, parts, win->comm));
    for (int rank = 0; rank < win->size; rank++) {
        win->targets[rank].size = parts[rank].size;
        win->targets[rank].disp_unit = parts[rank].disp_unit;
        win->targets[rank].may_fail =
            win->flavor == MPI_WIN_FLAVOR_DYNAMIC || parts[rank].is_on_gpu;
    }
    return MPI_SUCCESS;
}

/* Collective: exposes this rank's memory to the device's put and get, and learns the others' keys.
 * Each key comes in a record of the same size, whose last byte says whether it is there. */
static int exchange_keys(MPIR_Win *win)
{
    const MPIR_Target *self = MPIR_Win_self(win);
    const void *key = NULL;
    size_t length = 0;
    /* A dynamic window exposes the address space. After any failure, messages serve instead. */
    if (self->size > 0 || win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        (void)MPID_Expose((void *)self->base, (size_t)self->size, &win->comm->device,
                          &win->exposure, &key, &length);
    MPI_Count longest = (MPI_Count)length;
    TRY(MPIR_Coll_allreduce(&longest, 1, MPI_MAX, win->comm));
    if (longest == 0)
        return MPI_SUCCESS;

    const size_t record = size_round_up((size_t)longest + 1, _Alignof(max_align_t));
    char *keys = win->keys = calloc((size_t)win->size, record);
    TRY(MPIR_Coll_agree(win->comm, keys ? MPI_SUCCESS : MPIR_No_memory("a window")));
    if (key) {
        memcpy(keys + win->rank * record, key, length);
        keys[(win->rank + 1) * record - 1] = true;
    }
    TRY(MPIR_Coll_allgather(MPI_IN_PLACE, record, keys, win->comm));
    for (int rank = 0; rank < win->size; rank++)
        if (keys[(rank + 1) * record - 1])
            win->targets[rank].key = keys + rank * record;
    return MPI_SUCCESS;
}

/* The answer is the same on every rank. */
static bool maps_all(const MPIR_Win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (!win->targets[rank].is_mapped)
            return false;
    return true;
}

/* The group's index is made now because post and start, which need it, do not hold MPID_Lock. */
static int finish_locally(MPIR_Win *win)
{
    TRY(MPIR_Group_index(win->comm->group));
    const MPIR_Target *self = MPIR_Win_self(win);
    if (win->flavor == MPI_WIN_FLAVOR_CREATE && self->size > 0) {
        if (!MPIR_Overlap_add(win, self->base, (size_t)self->size))
            return MPIR_No_memory("a window");
        win->is_in_overlap_tree = true;
    }
    return maps_all(win) ? MPI_SUCCESS : MPIR_Server_start(win);
}

static int connect_ranks(MPIR_Win *win, const Arguments *arguments, MPIR_Comm *comm,
                         MPIR_Win_part parts[])
{
    TRY(MPIR_Comm_clone(comm, &win->comm));
    TRY(exchange_parts(win, arguments, parts));
    TRY(MPIR_Win_share(win, parts));
    if (!maps_all(win))
        TRY(exchange_keys(win));
    return MPIR_Coll_agree(win->comm, finish_locally(win));
}

static int create(const Arguments *arguments, MPIR_Comm *comm, MPIR_Win **result)
{
    MPIR_Win *win = MPIR_Object_new(MPIR_KIND_WIN, sizeof *win, NULL);
    MPIR_Win_part *parts = calloc((size_t)MPIR_Comm_members(comm), sizeof *parts);
    int error = win && parts ? prepare(win, arguments, comm) : MPIR_No_memory("a window");
    error = MPIR_First_error(error, MPIR_Coll_agree(comm, error));
    if (!error)
        error = connect_ranks(win, arguments, comm, parts);
    free(parts);
    if (!error) {
        *result = MPIR_Give(win);
    } else if (win) {
        dismantle(win);
        MPIR_Release(win);
    }
    return error;
}

int MPIR_Win_create(void *base, MPI_Aint size, MPI_Aint disp_unit, MPIR_Info *info, MPIR_Comm *comm,
                    MPIR_Win **win)
{
    return create(&(Arguments){MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info}, comm, win);
}

int MPIR_Win_create_dynamic(MPIR_Info *info, MPIR_Comm *comm, MPIR_Win **win)
{
    return create(&(Arguments){MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info}, comm, win);
}

int MPIR_Win_allocate(MPI_Aint size, MPI_Aint disp_unit, MPIR_Info *info, MPIR_Comm *comm,
                      void *baseptr, MPIR_Win **win)
{
    TRY(create(&(Arguments){MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info}, comm, win));
    *(void **)baseptr = (void *)MPIR_Win_self(*win)->base;
    return MPI_SUCCESS;
}

int MPIR_Win_allocate_shared(MPI_Aint size, MPI_Aint disp_unit, MPIR_Info *info, MPIR_Comm *comm,
                             void *baseptr, MPIR_Win **win)
{
    TRY(create(&(Arguments){MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info}, comm, win));
    *(void **)baseptr = (void *)MPIR_Win_self(*win)->base;
    return MPI_SUCCESS;
}

int MPIR_Win_free(MPIR_Win **win)
{
    TRY(MPIR_Win_check_idle(*win));
    TRY(MPID_Attr_clear(&(*win)->attributes, *win));
    /* No packet may be left, not even that of a withdrawn offer. */
    for (int rank = 0; rank < (*win)->size; rank++)
        (*win)->targets[rank].needs_flush |= (*win)->targets[rank].awaited_misses > 0;
    const int late_error = MPIR_Flush_all_targets(*win, MPIR_AT_TARGET);
    TRY(MPIR_Coll_barrier((*win)->comm));
    /* Every packet has been served now, and only this rank's last replies may remain. */
    TRY(MPIR_Win_await_zero(*win, &(*win)->transfer_bytes));
    TRY(MPIR_Take_back(*win, "win"));
    dismantle(*win);
    if (late_error)
        MPIR_Blame(&(*win)->object);
    /* A request may keep the object, but the program's handle must find it no more. */
    MPIR_Object_renew(&(*win)->object);
    MPIR_Release(*win);
    *win = NULL;
    return late_error;
}
