#include "mpi/coll/explain.h"

#include "include/mpid.h"
#include "mpi/coll/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/core/search.h"

/* No rank gets this many collectives ahead of another: their messages would fill its memory. */
enum { MOST_AHEAD = 1 << 26 };

/* Returns whether any other member is late. */
static bool explain_members(const Arena *arena, int number, bool (*is_late)(const Arena *, int))
{
    bool has_any = false;
    for (int member = 0; member < arena->size; member++) {
        if (member != arena->rank && is_late(arena, member)) {
            MPID_Explain(MPID_NEED_MEMBER, arena->comm, team_rank_in_comm(arena->team, member),
                         number);
            has_any = true;
        }
    }
    return has_any;
}

static bool has_not_finished(const Arena *arena, int member)
{
    /* Orders nothing: no data is read. */
    const Position read =
        atomic_load_explicit(&arena->progress[member].read_up_to, memory_order_relaxed);
    return is_before(read, position_of(arena->turn + 1, 0));
}

/* Every member posts a header in every turn, which stays until this member has read past it. */
static bool has_not_begun(const Arena *arena, int member)
{
    return has_not_finished(arena, member) && !arena_has_posted(arena, member, 0);
}

static bool explain_turn(const Arena *arena, int number)
{
    return explain_members(arena, number, has_not_begun) ||
           explain_members(arena, number, has_not_finished);
}

static void name_call(MPIR_Coll_call call)
{
    if (call != MPIR_CALL_INTERNAL)
        MPID_Explain_collective(MPIR_Coll_call_name(call));
}

void explain_arena(const Arena *arena, MPIR_Coll_call call)
{
    if (explain_turn(arena, collective_number(arena->team->comm)))
        name_call(call);
}

void explain_schedule(void *argument)
{
    const Schedule *schedule = argument;
    bool has_any =
        schedule->next->kind == STEP_EXCHANGE &&
        explain_turn(((const Exchange_step *)schedule->next)->turn.arena, schedule->number);
    for (const Transfer_step *each = schedule->under_way; each; each = each->earlier)
        if (!each->request.done) {
            MPID_Explain(MPID_NEED_MEMBER, each->comm, each->rank, schedule->number);
            has_any = true;
        }
    if (has_any)
        name_call(schedule->call);
}

static bool has_collective(const void *object, const void *context)
{
    const MPIR_Comm *comm = object;
    const uint64_t serial = context_serial(*(const uint64_t *)context, comm);
    for (size_t form = 0; form < COUNT_OF(comm->collectives); form++)
        if (serial < comm->collectives[form] + MOST_AHEAD)
            return true;
    return false;
}

const char *MPIR_Coll_name_message(uint64_t *context, int tag)
{
    if (*context % MPID_CONTEXT_RUN != MPIR_CONTEXT_LOCAL)
        return NULL;
    const MPIR_Comm *comm = MPIR_Object_search(MPIR_KIND_COMM, has_collective, context);
    if (comm && context_form(*context, comm) == CONTEXT_FORM_OF_NOTES)
        return "";
    if (comm)
        *context = context_of_run(comm->device.context);
    return MPIR_Coll_call_name(tag < 0 ? MPIR_CALL_INTERNAL : stamp_call((Stamp)tag));
}
