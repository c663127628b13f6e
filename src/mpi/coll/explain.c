#include "mpi/coll/explain.h"

#include "include/mpid_hang.h"
#include "mpi/coll/collective.h"
#include "util/list.h"

/* An arena's members are the communicator's ranks on this node, in their order. */
static int next_on_node(const MPID_Comm *comm, int rank)
{
    while (MPID_Peer_node(comm->peers[rank]) != MPID_Peer_node(MPIR_Process.rank))
        rank++;
    return rank;
}

/* Returns whether any other member is late. */
static bool explain_members(const Arena *arena, int number, bool (*is_late)(const Arena *, int))
{
    bool has_any = false;
    for (int member = 0, rank = 0; member < arena->size; member++, rank++) {
        rank = next_on_node(arena->comm, rank);
        if (member != arena->rank && is_late(arena, member)) {
            MPID_Explain(MPID_NEED_MEMBER, arena->comm, rank, number);
            has_any = true;
        }
    }
    return has_any;
}

static bool has_not_finished(const Arena *arena, int member)
{
    /* Orders nothing: no data is read. */
    const Position read =
        atomic_load_explicit(&arena->boards[member].read_up_to, memory_order_relaxed);
    return is_before(read, position_of(arena->turn + 1, 0));
}

/* Every member posts a note in every turn, and posts no other in its place until this one has read.
 */
static bool has_not_begun(const Arena *arena, int member)
{
    return has_not_finished(arena, member) && !arena_has_posted(arena, member, 0);
}

static void explain_turn(const Arena *arena, int number)
{
    if (!explain_members(arena, number, has_not_begun))
        explain_members(arena, number, has_not_finished);
}

void explain_arena(void *argument)
{
    const Arena *arena = argument;
    const MPIR_Comm *comm = CONTAINER_OF(arena->comm, MPIR_Comm, device);
    explain_turn(arena, (int)((comm->collectives - 1) % TAG_SERIALS) + 1);
}

void explain_schedule(void *argument)
{
    const Schedule *schedule = argument;
    const int number = (MPID_ANY_TAG - 1 - schedule->tag) % TAG_SERIALS + 1;
    if (schedule->next->kind == STEP_EXCHANGE)
        explain_turn(schedule->arena, number);
    for (const Transfer_step *each = schedule->under_way; each; each = each->earlier)
        if (!each->request.done)
            MPID_Explain(MPID_NEED_MEMBER, each->comm, each->rank, number);
}
