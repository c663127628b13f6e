/* The ranks of each block form a group, and so do those in no block. A group has a pool of CPUs.
 * If its ranks fit in the part of the pool that no running rank has, each gets CPUs of its own;
 * if not, they all share the pool, and the kernel moves them about. */
#include "mpiexec/placement/placement.h"

#include <stdlib.h>
#include <string.h>

#include "mpiexec/options/options.h"
#include "mpiexec/placement/gpus.h"
#include "mpiexec/placement/group.h"
#include "mpiexec/placement/listed.h"
#include "mpiexec/resources/visibility.h"

/* ---- Blocks ---- */

/* The devices that any of the job's programs in the block may not have. */
static hwloc_bitmap_t hidden_in(const job *placed, const block *named)
{
    hwloc_bitmap_t hidden = bitmap_new();
    for (size_t i = 0; i < placed->programs.count && block_has_devices(named); i++) {
        const program *app = &placed->programs.items[i];
        if (app->block && strcmp(app->block, named->name) == 0)
            visibility_add_hidden(app, hidden);
    }
    return hidden;
}

/* `first` is the first rank of its program. */
static int enter_block(rank *first, block *named, hwloc_const_cpuset_t busy)
{
    hwloc_bitmap_t hidden = hidden_in(first->job, named);
    const int status = lease_acquire_without(named, busy, hidden, &first->lease);
    hwloc_bitmap_free(hidden);
    TRY(status);
    for (int i = 0; i < first->app->size; i++) {
        if (i > 0)
            first[i].lease = lease_retain(first->lease);
        first[i].devices = bitmap_copy(first->lease->held.devices);
    }
    return PMI_OK;
}

/* Blocks with devices go first, while the cores next to their devices are still free. */
static int acquire_blocks(job *placed, hwloc_const_cpuset_t busy, bool with_devices)
{
    for (int first = 0; first < placed->size; first += placed->ranks[first].app->size) {
        const program *app = placed->ranks[first].app;
        block *named = app->block ? blocks_find(app->block) : NULL;
        if (app->block && !named)
            return PMI_ERR_BAD_PARAM;
        if (named && block_has_devices(named) == with_devices)
            TRY(enter_block(&placed->ranks[first], named, busy));
    }
    return PMI_OK;
}

static bool owns_cpus(const lease *own)
{
    return own && !hwloc_bitmap_iszero(own->held.cpus);
}

static void narrow_if_possible(hwloc_cpuset_t pool, hwloc_const_cpuset_t preferred)
{
    if (hwloc_bitmap_intersects(pool, preferred))
        hwloc_bitmap_and(pool, pool, preferred);
}

/* Ranks that have no CPUs from a block keep out of all blocks, and near their own devices. */
static hwloc_cpuset_t pool_of(const lease *own)
{
    if (own && owns_cpus(own))
        return bitmap_copy(own->held.cpus);
    hwloc_cpuset_t pool = bitmap_copy(machine_cpus()), unreserved = blocks_cpus();
    hwloc_bitmap_not(unreserved, unreserved);
    narrow_if_possible(pool, unreserved);
    hwloc_bitmap_free(unreserved);
    if (own) {
        hwloc_cpuset_t near = share_neighbourhood(&own->held);
        narrow_if_possible(pool, near);
        hwloc_bitmap_free(near);
    }
    return pool;
}

/* ---- Groups ---- */

/* Its ranks that run, or are about to, and are bound to nothing outside the pool. */
static int count_ranks_within(const job *counted, hwloc_const_cpuset_t pool)
{
    int count = 0;
    for (const rank *each = counted->ranks; each < counted->ranks + counted->size; each++)
        count += !each->ended && each->cpus && hwloc_bitmap_isincluded(each->cpus, pool);
    return count;
}

/* A rank needs one CPU, however many its share has. */
static int count_sharers(const job *placed, const group *g)
{
    int ranks = g->size + count_ranks_within(placed, g->pool);
    for (const job *each = jobs; each; each = each->next)
        ranks += count_ranks_within(each, g->pool);
    const int excess = ranks - hwloc_bitmap_weight(g->pool);
    return excess > 0 ? (int)size_min(excess, g->size) : 0;
}

/* Places the ranks in one block, or in none, and adds their CPUs to `busy`. Returns how many of
 * them have to share a CPU. */
static int place_group(job *placed, lease *own, hwloc_cpuset_t busy)
{
    group g = {.ranks = allocate((size_t)placed->size, sizeof(rank *)),
               .pool = pool_of(own),
               .vacant = bitmap_new(),
               .owns_pool = owns_cpus(own),
               .has_room = owns_cpus(own) || placed->size <= placed->cpus};
    for (int i = 0; i < placed->size; i++)
        if (placed->ranks[i].lease == own)
            g.ranks[g.size++] = &placed->ranks[i];
    hwloc_bitmap_andnot(g.vacant, g.pool, busy);
    const int sharers = count_sharers(placed, &g);

    const bool is_whole =
        !options.placement.cpu_set && hwloc_bitmap_isequal(g.pool, machine_cpus());
    if (!group_bind(&g) && (own || !is_whole))
        for (int i = 0; i < g.size; i++)
            g.ranks[i]->cpus = bitmap_copy(g.pool);
    for (int i = 0; i < g.size; i++)
        if (g.ranks[i]->cpus)
            hwloc_bitmap_or(busy, busy, g.ranks[i]->cpus);
    hwloc_bitmap_free(g.pool);
    hwloc_bitmap_free(g.vacant);
    free(g.ranks);
    return sharers;
}

static bool is_first_in_block(const job *placed, int number)
{
    for (int first = 0; first < number; first += placed->ranks[first].app->size)
        if (placed->ranks[first].lease == placed->ranks[number].lease)
            return false;
    return placed->ranks[number].lease != NULL;
}

static int place_groups(job *placed, hwloc_cpuset_t busy)
{
    int sharers = 0;
    for (int first = 0; first < placed->size; first += placed->ranks[first].app->size)
        if (is_first_in_block(placed, first))
            sharers += place_group(placed, placed->ranks[first].lease, busy);
    return sharers + place_group(placed, NULL, busy);
}

/* ---- The job ---- */

/* If no rank would be bound to less than all our CPUs, the job starts without the topology. */
static bool needs_topology(const job *placed)
{
    const level bind_to = options.placement.bind_to;
    if (blocks_in_use() || options.placement.cpu_set)
        return true;
    if (bind_to != LEVEL_DEFAULT)
        return bind_to != LEVEL_NODE;
    const bool takes_all = placed->size == 1 && !jobs && group_policy_is_default() &&
                           group_threads_of(placed->ranks[0].app) == 0;
    return placed->size <= placed->cpus &&
           (!takes_all || options.dry_run || options.report_bindings);
}

static void bind_ranks(job *placed, hwloc_cpuset_t busy)
{
    int sharers = 0;
    if (placed->number == 0 && options.placement.listed != LISTING_NONE)
        sharers = listed_bind(placed);
    else if (needs_topology(placed))
        sharers = place_groups(placed, busy);
    if (sharers > 0 && placed->size - sharers < placed->cpus)
        placed->cpus = placed->size - sharers;
    if (placed->cpus < 1)
        placed->cpus = 1;
}

/* A program that started mpiexec in order to spawn needs a CPU too, though it is not our child. */
static int count_running(void)
{
    int count = jobs_running_ranks();
    for (const job *each = jobs; each; each = each->next)
        count += each->ranks[0].connection && each->ranks[0].pid == 0 && !each->ranks[0].ended;
    return count;
}

int placement_choose(job *placed)
{
    placed->cpus = machine_cpu_count() - count_running();
    hwloc_cpuset_t busy = jobs_busy_cpus();
    int status = acquire_blocks(placed, busy, true);
    if (status == PMI_OK)
        status = acquire_blocks(placed, busy, false);
    if (status == PMI_OK && options.gpus_per_rank != GPUS_AS_GIVEN)
        status = gpus_deal(placed);
    if (status == PMI_OK)
        bind_ranks(placed, busy);
    if (status == PMI_OK && options.gpus_per_rank > 0 && group_policy_is_default())
        gpus_draw_cpus_near(placed);
    hwloc_bitmap_free(busy);
    return status;
}

/* Of its block's nodes, those next to its CPUs. If these are several, the kernel's own rule of the
 * nearest is better, since before Linux 5.15 only one node can be preferred. */
hwloc_nodeset_t placement_memory_nodes(const rank *member)
{
    if (!member->lease || member->lease->held.has.of[RESOURCE_MEMORY] == 0)
        return NULL;
    hwloc_nodeset_t nodes = share_memory_nodes(&member->lease->held), local = bitmap_new();
    hwloc_cpuset_to_nodeset(machine_topology(), member->cpus, local);
    const bool is_left_to_kernel =
        hwloc_bitmap_weight(local) > 1 && hwloc_bitmap_isincluded(local, nodes);
    narrow_if_possible(nodes, local);
    hwloc_bitmap_free(local);
    if (!is_left_to_kernel)
        return nodes;
    hwloc_bitmap_free(nodes);
    return NULL;
}
