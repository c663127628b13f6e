/* Has the ranks of a node agree on their levels and arenas, by messages. */
#include "mpi/coll/hierarchy.h"

#include <stdlib.h>

#include "mpi/coll/collective.h"
#include "mpi/coll/tree.h"
#include "mpi/errhan/errhan.h"

/* Every rank takes every step, whatever has failed before, so that none waits for one that has
 * stopped. At the end all learn whether all have succeeded. */
typedef struct Agreement {
    Plan plan;
    int error; /* the first */
} Agreement;

static void run_steps(Agreement *agreement)
{
    const int error = plan_run_now(&agreement->plan);
    if (!agreement->error)
        agreement->error = error;
}

/* Unlike a broadcast, this fails on all members if one is dead. `team` must have no arena yet. */
static void combine_bytes(Agreement *agreement, const Team *team, void *bytes, size_t count,
                          MPI_Op op)
{
    plan_allreduce(&agreement->plan, team,
                   &(Reduction){bytes, bytes, (MPI_Count)count, byte_type(), MPIR_FIND(OP, op)});
    run_steps(agreement);
}

static bool holds_for_all(Agreement *agreement, const Team *node, bool holds)
{
    unsigned char all = holds && !agreement->error;
    combine_bytes(agreement, node, &all, sizeof all, MPI_BAND);
    return all && !agreement->error;
}

/* ---- Levels ---- */

static Levels agree_on_levels(Agreement *agreement, const Team *node)
{
    Location *all = plan_scratch(&agreement->plan, (size_t)node->size * sizeof *all);
    if (all) {
        const Blocks blocks = blocks_even(all, sizeof *all, byte_type());
        all[node->rank] = location_of_process();
        plan_allgather(&agreement->plan, node, block_data(&blocks, node->rank), &blocks);
    }
    run_steps(agreement);
    return agreement->error ? (Levels){.count = 1} : levels_choose(all, node->size);
}

/* The first member of its range, once the team has been halved so many times. */
static uint64_t range_of(const Team *team, int member, const void *halvings)
{
    Range range = whole_range(team);
    for (int left = *(const int *)halvings; left > 0; left--)
        range = half_with(range, member);
    return (uint64_t)range.first;
}

/* The members of each level above the lowest are a power of two, so halving them continues the tree
 * of the node's ranks. Returns false if memory runs out. */
static bool divide(Hierarchy *hierarchy, const Levels *levels)
{
    Team *team = hierarchy->node;
    for (int level = 0; level < levels->count - 1; level++) {
        team->subteams = team_divide(team, range_of, &levels->depths[level]);
        if (!team->subteams)
            return false;
        hierarchy->levels[hierarchy->level_count++] = &team->subteams->own;
        if (!is_leader(team->subteams))
            return true;
        team = &team->subteams->leaders;
    }
    hierarchy->levels[hierarchy->level_count++] = team;
    return true;
}

static Hierarchy *new_hierarchy(const Team *team, const Levels *levels)
{
    Hierarchy *hierarchy = calloc(1, sizeof *hierarchy);
    if (!hierarchy)
        return NULL;
    hierarchy->team = *team;
    hierarchy->node = &hierarchy->team;
    if (team->subteams) {
        hierarchy->nodes = *team->subteams;
        hierarchy->team.subteams = &hierarchy->nodes;
        hierarchy->node = &hierarchy->nodes.own;
    }
    if (divide(hierarchy, levels))
        return hierarchy;
    hierarchy_leave(hierarchy);
    return NULL;
}

/* ---- Arenas ---- */

typedef struct Offer {
    uint64_t key;
    int is_made, is_crowded;
} Offer;

/* The leader makes the team's arena, and the others join it. Returns whether this member has it. */
static bool share_arena(Agreement *agreement, Team *team, bool is_wanted)
{
    Arena *arena = is_wanted && team->rank == LEADER ? arena_make(team) : NULL;
    Offer offer = arena ? (Offer){arena->key, true, MPIR_Process.crowded} : (Offer){0};
    combine_bytes(agreement, team, &offer, sizeof offer, MPI_BOR);
    if (is_wanted && team->rank != LEADER && offer.is_made && !agreement->error)
        arena = arena_join(team, offer.key);
    if (arena)
        arena->is_crowded = offer.is_crowded;
    team->arena = arena;
    return arena != NULL;
}

/* Returns the hierarchy, or NULL. `node` is the communicator's own team, which has no arena. */
static Hierarchy *build(Agreement *agreement, const Team *team, const Team *node, int limit)
{
    const Levels levels = node->size > FAN_IN ? agree_on_levels(agreement, node) : (Levels){1, {0}};
    Hierarchy *hierarchy = new_hierarchy(team, &levels);
    /* With several levels, a rank that lacks its subteams could not take the next steps. */
    if (node->size > FAN_IN && !holds_for_all(agreement, node, hierarchy != NULL)) {
        hierarchy_leave(hierarchy);
        return NULL;
    }
    if (hierarchy && levels.count > 1)
        hierarchy->has_gpu_user = !holds_for_all(agreement, node, !MPID_Gpu_is_in_use());
    bool has_all = hierarchy && arenas_counted() < limit;
    /* A rank that is out of memory still takes the others' step, on a copy of the team. */
    if (!hierarchy)
        share_arena(agreement, &(Team[]){*node}[0], false);
    for (int level = 0; hierarchy && level < hierarchy->level_count; level++) {
        has_all = share_arena(agreement, hierarchy->levels[level], has_all);
        if (has_all && level == 0)
            arena_count(hierarchy->levels[0]->arena);
    }
    if (holds_for_all(agreement, node, has_all))
        return hierarchy;
    hierarchy_leave(hierarchy);
    return NULL;
}

int hierarchy_agree(const Plan *plan, int limit, Hierarchy **agreed)
{
    const Team *node = plan->team->subteams ? &plan->team->subteams->own : plan->team;
    if (!node->is_whole_node || node->size == 1)
        return MPI_SUCCESS;
    Agreement agreement;
    agreement.error = MPI_SUCCESS;
    plan_init(&agreement.plan, plan->comm, &(MPIR_Form){.kind = MPIR_BLOCKING}, node);
    Schedule *schedule = &agreement.plan.schedule;
    schedule->context = context_for(plan->schedule.context, USE_ARENA);
    schedule->call = plan->schedule.call;
    schedule->number = plan->schedule.number;
    /* Ranks in different calls still agree, and the collective itself then finds the mismatch. */
    verdict_init(&schedule->verdict, stamp_of(MPIR_CALL_INTERNAL, STAMP_SOUND, 0));
    MPID_Lock();
    *agreed = build(&agreement, plan->team, node, limit);
    MPID_Unlock();
    schedule_release(schedule);
    /* After a death the collective still runs, by messages, because other nodes wait for it. */
    const bool is_death = agreement.error && MPIR_Class_of(agreement.error) == MPI_ERR_PROC_ABORTED;
    return is_death ? MPI_SUCCESS : agreement.error;
}

static void free_subteams(Subteams *subteams)
{
    if (subteams)
        free_subteams(subteams->leaders.subteams);
    free(subteams);
}

void hierarchy_leave(Hierarchy *hierarchy)
{
    if (!hierarchy)
        return;
    MPID_Lock();
    for (int level = 0; level < hierarchy->level_count; level++)
        arena_leave(hierarchy->levels[level]->arena);
    MPID_Unlock();
    free_subteams(hierarchy->node->subteams);
    free(hierarchy);
}
