/* The memory that a window's ranks on one node share. The lowest of them allocates it:
 *
 *     | each rank's locks | each rank's row of slots | each rank's memory, from a page boundary |
 *
 * Only allocated and shared windows have that memory. The others have bounce buffers in its place,
 * unless the node is crowded, and a dynamic one then has region tables. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/coll/coll.h"
#include "mpi/rma/bounce.h"

/* Where things lie. Every rank of the node computes the same values, except `own_offset`. */
typedef struct Plan {
    int leader, members;
    size_t bounce_bytes, own_offset, bytes;
} Plan;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool is_neighbour(const MPIR_Win *win, int rank)
{
    const int *peers = win->comm->device.peers;
    return MPID_Peer_node(peers[rank]) == MPID_Peer_node(peers[win->rank]);
}

static bool allocates(const MPIR_Win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED;
}

/* Whether each rank's memory must start where the previous rank's ends. */
static bool packs(const MPIR_Win *win, const MPIR_Win_part parts[])
{
    bool is_wanted = false;
    for (int rank = 0; rank < win->size; rank++)
        is_wanted |= !parts[rank].allows_gaps;
    return is_wanted && win->flavor == MPI_WIN_FLAVOR_SHARED;
}

/* The sum, or more than can ever be allocated. */
static size_t add_bytes(size_t a, size_t b)
{
    const size_t too_much = PTRDIFF_MAX;
    return b < too_much - a ? a + b : too_much;
}

/* Each rank writes to its own row, so the rows are padded to share no cache line. */
static size_t slots_per_row(int members)
{
    return size_round_up((size_t)members + 2, MPIR_LOCK_SPACING / sizeof(MPIR_Slot));
}

static size_t bytes_of_locks(int members)
{
    return (size_t)members * (sizeof(MPIR_Locks) + slots_per_row(members) * sizeof(MPIR_Slot));
}

/* A rank that finds its node crowded never bounces. Ranks may differ in that, by their cgroups. */
static size_t bytes_of_bounce_buffers(const MPIR_Win *win, int members, const MPIR_Win_part parts[])
{
    if (allocates(win) || members == 1)
        return 0;
    for (int rank = 0; rank < win->size; rank++)
        if (is_neighbour(win, rank) && !parts[rank].is_crowded)
            return (size_t)members * sizeof(MPIR_Bounce_buffer);
    return 0;
}

/* A mapping is aligned only to a page. A rank that wants more gets spare bytes to round up into. */
static Plan plan_for(const MPIR_Win *win, bool is_packed, const MPIR_Win_part parts[])
{
    Plan plan = {0};
    for (int rank = win->size - 1; rank >= 0; rank--)
        if (is_neighbour(win, rank)) {
            plan.leader = rank;
            plan.members++;
        }
    const size_t page = page_size();
    plan.bounce_bytes = bytes_of_bounce_buffers(win, plan.members, parts);
    plan.bytes = bytes_of_locks(plan.members) + plan.bounce_bytes;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        plan.bytes += (size_t)plan.members * sizeof(MPIR_Region_table);
    if (!allocates(win))
        return plan;
    plan.bytes = size_round_up(plan.bytes, page);
    for (int rank = 0; rank < win->size; rank++) {
        if (!is_neighbour(win, rank))
            continue;
        if (rank == win->rank)
            plan.own_offset = plan.bytes;
        const size_t size = (size_t)parts[rank].size;
        plan.bytes = add_bytes(plan.bytes, is_packed ? size : size_round_up(size, page));
        if (!is_packed && parts[rank].alignment > page)
            plan.bytes = add_bytes(plan.bytes, parts[rank].alignment);
    }
    return plan;
}

static int allocate(MPIR_Segment *segment, const Plan *plan)
{
    if (plan->bytes == PTRDIFF_MAX)
        return MPIR_Error(MPI_ERR_NO_MEM, "the window's sizes add up to more than any memory");
    if (plan->members > 1) {
        segment->kind = MPIR_SEGMENT_OWNED;
        return MPID_Shared_alloc(plan->bytes, &segment->memory, &segment->key);
    }
    segment->kind = MPIR_SEGMENT_PRIVATE;
    const size_t alignment = plan->own_offset > 0 ? page_size() : _Alignof(MPIR_Locks);
    if (posix_memalign(&segment->memory, alignment, plan->bytes) != 0)
        return MPIR_Error(MPI_ERR_NO_MEM, "out of memory for a window of %zu bytes", plan->bytes);
    memset(segment->memory, 0, plan->own_offset > 0 ? bytes_of_locks(1) : plan->bytes);
    return MPI_SUCCESS;
}

/* Collective. */
static int obtain(MPIR_Win *win, const Plan *plan, MPIR_Win_part parts[])
{
    MPIR_Segment *segment = &win->segment;
    const bool is_leader = plan->leader == win->rank;
    segment->bytes = plan->bytes;
    TRY(MPIR_Coll_agree(win->comm, is_leader ? allocate(segment, plan) : MPI_SUCCESS));
    parts[win->rank].segment_key = segment->key;
    TRY(MPIR_Coll_allgather(MPI_IN_PLACE, sizeof *parts, parts, win->comm));
    if (is_leader)
        return MPI_SUCCESS;
    segment->kind = MPIR_SEGMENT_MAPPED;
    segment->key = parts[plan->leader].segment_key;
    return MPID_Shared_map(segment->key, plan->bytes, &segment->memory);
}

/* A forked child gets a copy of an allocated window, as it would of memory from malloc. */
static int keep_from_children(MPIR_Win *win, size_t size)
{
    MPIR_Segment *segment = &win->segment;
    if (win->flavor != MPI_WIN_FLAVOR_ALLOCATE || segment->kind == MPIR_SEGMENT_PRIVATE || !size)
        return MPI_SUCCESS;
    const size_t offset = MPIR_Win_self(win)->locks->memory_offset;
    return MPID_Snapshot_add((char *)segment->memory + offset, size, segment->key + offset,
                             &segment->snapshot);
}

static void find_locks(MPIR_Win *win, const Plan *plan)
{
    MPIR_Locks *locks = win->segment.memory;
    int members = 0;
    for (int rank = 0; rank < win->size; rank++)
        if (is_neighbour(win, rank)) {
            win->targets[rank].locks = &locks[members];
            win->targets[rank].accumulate_lock = &locks[members].accumulate;
            win->targets[rank].member = members++;
        }
    win->slots = (MPIR_Slot *)&locks[members];
    win->slots_per_row = slots_per_row(members);
    char *rest = (char *)locks + bytes_of_locks(members);
    if (plan->bounce_bytes > 0)
        win->bounce_buffers = (MPIR_Bounce_buffer *)rest;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        win->region_tables = (MPIR_Region_table *)(rest + plan->bounce_bytes);
}

/* A rank without memory has no address, unless it must mark the end of the previous rank's. */
static void find_memory(MPIR_Win *win, bool is_packed)
{
    for (MPIR_Target *target = win->targets; target < win->targets + win->size; target++)
        if (target->locks) {
            if (is_packed || target->size > 0)
                target->base = (uintptr_t)win->segment.memory + target->locks->memory_offset;
            target->is_mapped = target->is_addressable = true;
        }
}

int MPIR_Win_share(MPIR_Win *win, MPIR_Win_part parts[])
{
    const bool is_packed = packs(win, parts);
    const Plan plan = plan_for(win, is_packed, parts);
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && plan.members < win->size)
        return MPIR_Error(MPI_ERR_RMA_SHARED,
                          "only %d of the communicator's %d ranks share memory with this one",
                          plan.members, win->size);
    int error = obtain(win, &plan, parts);
    if (!error) {
        find_locks(win, &plan);
        const uintptr_t start = (uintptr_t)win->segment.memory;
        const size_t alignment = is_packed ? 1 : size_max(parts[win->rank].alignment, 1);
        MPIR_Win_self(win)->locks->memory_offset =
            size_round_up(start + plan.own_offset, alignment) - start;
        error = keep_from_children(win, (size_t)parts[win->rank].size);
    }
    TRY(MPIR_Coll_agree(win->comm, error));
    if (allocates(win))
        find_memory(win, is_packed);
    return MPI_SUCCESS;
}

void MPIR_Segment_free(MPIR_Segment *segment)
{
    if (!segment->memory)
        return;
    MPID_Snapshot_remove(segment->snapshot);
    if (segment->kind == MPIR_SEGMENT_OWNED)
        MPID_Shared_free(segment->memory, segment->bytes, segment->key);
    else if (segment->kind == MPIR_SEGMENT_MAPPED)
        MPID_Shared_unmap(segment->memory, segment->bytes);
    else
        free(segment->memory);
}
