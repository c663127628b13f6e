/* The ranks of each block form a group, and so do those in no block. A group has a pool of CPUs.
 * If its ranks fit in the part of the pool that no running rank has, each gets cores of its own;
 * if not, they all share the pool, and the kernel moves them about. */
#include "mpiexec/placement/placement.h"

#include <stdlib.h>

#include "mpiexec/options/options.h"
#include "util/text.h"

typedef struct group {
    lease *lease; /* of their block, or NULL */
    rank **ranks;
    int size;
    hwloc_cpuset_t pool;
    hwloc_cpuset_t vacant; /* the part of the pool that has not been given out */
    hwloc_obj_type_t unit; /* what is given out: cores or hardware threads */
    int unit_count;
    int width; /* units a rank; 0 to divide them all */
} group;

static hwloc_obj_type_t type_of(level named)
{
    static const hwloc_obj_type_t types[] = {
        [LEVEL_DEFAULT] = HWLOC_OBJ_MACHINE, [LEVEL_HWTHREAD] = HWLOC_OBJ_PU,
        [LEVEL_CORE] = HWLOC_OBJ_CORE,       [LEVEL_L1] = HWLOC_OBJ_L1CACHE,
        [LEVEL_L2] = HWLOC_OBJ_L2CACHE,      [LEVEL_L3] = HWLOC_OBJ_L3CACHE,
        [LEVEL_NUMA] = HWLOC_OBJ_NUMANODE,   [LEVEL_PACKAGE] = HWLOC_OBJ_PACKAGE,
        [LEVEL_NODE] = HWLOC_OBJ_MACHINE,
    };
    return types[named];
}

/* ---- Blocks ---- */

/* Blocks with devices go first, while the cores next to their devices are still free. */
static int acquire_blocks(job *placed, hwloc_const_cpuset_t busy, bool with_devices)
{
    for (int first = 0; first < placed->size; first += placed->ranks[first].app->size) {
        const program *app = placed->ranks[first].app;
        block *named = app->block ? blocks_find(app->block) : NULL;
        if (app->block && !named)
            return PMI_ERR_BAD_PARAM;
        if (!named || block_has_devices(named) != with_devices)
            continue;
        TRY(lease_acquire(named, busy, &placed->ranks[first].lease));
        for (int i = first + 1; i < first + app->size; i++)
            placed->ranks[i].lease = lease_retain(placed->ranks[first].lease);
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
    if (owns_cpus(own))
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

/* ---- Binding the ranks of a group ---- */

/* A threaded rank on one core would be slower than one left unbound. */
static int choose_width(const group *g)
{
    if (options.placement.width > 0)
        return options.placement.width;
    if (options.placement.bind_to != LEVEL_DEFAULT)
        return 1;
    if (owns_cpus(g->lease))
        return 0;
    int width = 1;
    for (int i = 0, threads; i < g->size; i++)
        if (text_parse_int(program_getenv(g->ranks[i]->app, "OMP_NUM_THREADS"), width, MAX_RANKS,
                           &threads))
            width = threads;
    return width;
}

static bool fits_in(group *g, hwloc_obj_type_t unit)
{
    g->unit = unit;
    g->unit_count = machine_count(unit, g->vacant);
    return g->unit_count / (g->width > 0 ? g->width : 1) >= g->size;
}

static bool fits(group *g)
{
    const placement_policy *policy = &options.placement;
    bool by_thread = policy->map_by == LEVEL_HWTHREAD ||
                     (policy->map_by == LEVEL_DEFAULT && policy->bind_to == LEVEL_HWTHREAD);
    return (!by_thread && fits_in(g, HWLOC_OBJ_CORE)) || fits_in(g, HWLOC_OBJ_PU);
}

/* Gives a rank `count` vacant units from `domain`, or as many as it has. Returns how many. */
static int give_units(group *g, rank *member, hwloc_const_cpuset_t domain, int count)
{
    hwloc_cpuset_t offered = bitmap_new();
    hwloc_bitmap_and(offered, domain, g->vacant);
    int given = 0;
    for (hwloc_obj_t unit = NULL; given < count && (unit = machine_next(g->unit, offered, unit));
         given++)
        hwloc_bitmap_or(member->cpus, member->cpus, unit->cpuset);
    hwloc_bitmap_and(member->cpus, member->cpus, g->pool);
    hwloc_bitmap_andnot(g->vacant, g->vacant, member->cpus);
    hwloc_bitmap_free(offered);
    return given;
}

/* The next object of the level that has anything vacant, going round. */
static hwloc_obj_t next_domain(const group *g, level map_by, hwloc_obj_t previous)
{
    hwloc_obj_type_t type = map_by > LEVEL_CORE ? type_of(map_by) : HWLOC_OBJ_MACHINE;
    hwloc_obj_t next = machine_next(type, g->vacant, previous);
    return next ? next : machine_next(type, g->vacant, NULL);
}

static void deal_units(group *g)
{
    const placement_policy *policy = &options.placement;
    level map_by = policy->map_by != LEVEL_DEFAULT ? policy->map_by : policy->bind_to;
    int per_turn = policy->per_turn > 0 ? policy->per_turn : 1;
    hwloc_obj_t domain = NULL;
    for (int i = 0; i < g->size; i++) {
        if (i % per_turn == 0)
            domain = next_domain(g, map_by, domain);
        int wanted = g->width > 0 ? g->width : (g->unit_count + g->size - 1 - i) / g->size;
        g->ranks[i]->cpus = bitmap_new();
        if (domain)
            wanted -= give_units(g, g->ranks[i], domain->cpuset, wanted);
        give_units(g, g->ranks[i], g->pool, wanted);
    }
}

/* Widens a rank's CPUs to the objects that it is to be bound to, or narrows them to threads. */
static void fit_to_level(const group *g, rank *member, level bind_to)
{
    hwloc_cpuset_t own = bitmap_copy(member->cpus);
    hwloc_obj_type_t type = bind_to == LEVEL_HWTHREAD ? g->unit : type_of(bind_to);
    hwloc_bitmap_zero(member->cpus);
    for (hwloc_obj_t each = NULL; (each = machine_next(type, own, each));) {
        if (bind_to == LEVEL_HWTHREAD)
            hwloc_bitmap_set(member->cpus,
                             machine_next(HWLOC_OBJ_PU, each->cpuset, NULL)->os_index);
        else
            hwloc_bitmap_or(member->cpus, member->cpus, each->cpuset);
    }
    hwloc_bitmap_and(member->cpus, member->cpus, g->pool);
    if (hwloc_bitmap_iszero(member->cpus))
        hwloc_bitmap_copy(member->cpus, own);
    hwloc_bitmap_free(own);
}

static void bind_group(group *g, bool machine_has_room)
{
    level bind_to = options.placement.bind_to;
    g->width = choose_width(g);
    if (bind_to != LEVEL_NODE && (machine_has_room || owns_cpus(g->lease)) && fits(g)) {
        deal_units(g);
        for (int i = 0; i < g->size && bind_to != LEVEL_DEFAULT; i++)
            fit_to_level(g, g->ranks[i], bind_to);
    } else if (g->lease || !hwloc_bitmap_isequal(g->pool, machine_cpus())) {
        for (int i = 0; i < g->size; i++)
            g->ranks[i]->cpus = bitmap_copy(g->pool);
    }
}

/* Places the ranks in one block, or in none, and adds their CPUs to `busy`. Returns how many of
 * them have to share a CPU. */
static int place_group(job *placed, lease *own, hwloc_cpuset_t busy)
{
    group g = {.lease = own, .pool = pool_of(own), .vacant = bitmap_new()};
    g.ranks = allocate((size_t)placed->size, sizeof(rank *));
    for (int i = 0; i < placed->size; i++)
        if (placed->ranks[i].lease == own)
            g.ranks[g.size++] = &placed->ranks[i];
    hwloc_bitmap_andnot(g.vacant, g.pool, busy);
    int excess = g.size - hwloc_bitmap_weight(g.vacant);

    bind_group(&g, placed->size <= placed->cpus);
    for (int i = 0; i < g.size; i++)
        if (g.ranks[i]->cpus)
            hwloc_bitmap_or(busy, busy, g.ranks[i]->cpus);
    hwloc_bitmap_free(g.pool);
    hwloc_bitmap_free(g.vacant);
    free(g.ranks);
    return excess > 0 ? excess : 0;
}

static bool is_first_in_block(const job *placed, int number)
{
    for (int first = 0; first < number; first += placed->ranks[first].app->size)
        if (placed->ranks[first].lease == placed->ranks[number].lease)
            return false;
    return placed->ranks[number].lease != NULL;
}

static void place_groups(job *placed, hwloc_cpuset_t busy)
{
    int excess = 0;
    for (int first = 0; first < placed->size; first += placed->ranks[first].app->size)
        if (is_first_in_block(placed, first))
            excess += place_group(placed, placed->ranks[first].lease, busy);
    excess += place_group(placed, NULL, busy);
    if (excess > 0 && placed->size - excess < placed->cpus)
        placed->cpus = placed->size - excess;
}

int placement_choose(job *placed)
{
    placed->cpus = machine_cpu_count() - jobs_running_ranks();
    hwloc_cpuset_t busy = jobs_busy_cpus();
    int status = acquire_blocks(placed, busy, true);
    if (status == PMI_OK)
        status = acquire_blocks(placed, busy, false);

    /* A job that nothing can be bound for starts without the topology. */
    bool may_bind = placed->size <= placed->cpus && options.placement.bind_to != LEVEL_NODE;
    if (status == PMI_OK && (may_bind || blocks_in_use()))
        place_groups(placed, busy);
    if (placed->cpus < 1)
        placed->cpus = 1;
    hwloc_bitmap_free(busy);
    return status;
}
