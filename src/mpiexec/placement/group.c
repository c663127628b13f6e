/* By default the ranks cut the vacant CPUs into equal shares. Where options or OMP_NUM_THREADS say
 * how many cores a rank has, those are dealt out, and then widened to the level of -bind-to. */
#include "mpiexec/placement/group.h"

#include <stdlib.h>

#include "mpiexec/options/options.h"
#include "mpiexec/placement/cut.h"
#include "util/text.h"

static const placement_policy *const policy = &options.placement;

typedef struct deal {
    group *to;
    hwloc_obj_type_t unit; /* what is given out: cores or hardware threads */
    int *widths;           /* units for each rank; 0 for an equal part of those that are left */
    hwloc_cpuset_t idle;   /* the vacant cores of which no thread has been dealt */
} deal;

hwloc_obj_type_t level_type(level named)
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

/* ---- How much a rank gets ---- */

static bool maps_inside_node(void)
{
    return policy->map_by != LEVEL_DEFAULT && policy->map_by != LEVEL_NODE;
}

bool group_policy_is_default(void)
{
    return policy->bind_to == LEVEL_DEFAULT && policy->width == 0 && !maps_inside_node() &&
           policy->listed == LISTING_NONE;
}

/* A list such as 4,2 is for nested teams, whose threads multiply. */
int group_threads_of(const program *app)
{
    const char *list = program_getenv(app, "OMP_NUM_THREADS");
    if (!list)
        return 0;
    strings levels = {0};
    strings_split(&levels, list, ",");
    int threads = 1;
    for (size_t i = 0; i < levels.count && threads > 0; i++) {
        int team = 0;
        text_parse_int(text_trim(levels.items[i]), 1, MAX_RANKS, &team);
        threads = (int)size_min((size_t)threads * (size_t)team, MAX_RANKS);
    }
    strings_free(&levels);
    return threads;
}

static int width_of(const group *g, const program *app)
{
    if (policy->width > 0 || policy->bind_to != LEVEL_DEFAULT)
        return policy->width > 0 ? policy->width : 1;
    if (g->owns_pool)
        return 0;
    const int threads = group_threads_of(app);
    return threads == 0 && maps_inside_node() ? 1 : threads;
}

static bool deals_threads(void)
{
    const level map_by = policy->map_by != LEVEL_DEFAULT ? policy->map_by : policy->bind_to;
    return map_by == LEVEL_HWTHREAD || (map_by == LEVEL_CORE && policy->per_turn > 1) ||
           (policy->counts_threads && policy->width > 0);
}

/* If the vacant units of that type are enough, chooses them, and settles every width. */
static bool fits_in(deal *d, hwloc_obj_type_t unit)
{
    long left = machine_count(unit, d->to->vacant), open = 0;
    for (int i = 0; i < d->to->size; i++) {
        left -= d->widths[i];
        open += d->widths[i] == 0;
    }
    if (left < open)
        return false;
    d->unit = unit;
    for (int i = 0; i < d->to->size && open > 0; i++) {
        if (d->widths[i] == 0) {
            d->widths[i] = (int)((left + open - 1) / open);
            left -= d->widths[i];
            open--;
        }
    }
    return true;
}

/* ---- Equal shares ---- */

/* Gives none if one of them is less than its rank's width. */
static bool give_shares(const deal *d)
{
    const group *g = d->to;
    if (hwloc_bitmap_weight(g->vacant) < g->size)
        return false;
    hwloc_cpuset_t *shares = cut_shares(g->vacant, g->size);
    bool enough = true;
    for (int i = 0; i < g->size; i++)
        enough &= hwloc_bitmap_weight(shares[i]) >= d->widths[i];
    for (int i = 0; i < g->size; i++) {
        if (enough)
            g->ranks[i]->cpus = shares[i];
        else
            hwloc_bitmap_free(shares[i]);
    }
    free(shares);
    return enough;
}

/* ---- Dealing ---- */

static void mark_cores_used(const deal *d, hwloc_const_cpuset_t given)
{
    for (hwloc_obj_t core = NULL; (core = machine_next(HWLOC_OBJ_CORE, given, core));)
        hwloc_bitmap_andnot(d->idle, d->idle, core->cpuset);
}

/* Gives a rank `count` vacant units from `domain`, or as many as it has. Returns how many. */
static int give_units(const deal *d, rank *member, hwloc_const_cpuset_t domain, int count)
{
    const group *g = d->to;
    hwloc_cpuset_t offered = bitmap_new();
    hwloc_bitmap_and(offered, domain, g->vacant);
    const bool prefers_idle = count == 1 && d->unit == HWLOC_OBJ_PU && !deals_threads();
    if (prefers_idle && hwloc_bitmap_intersects(offered, d->idle))
        hwloc_bitmap_and(offered, offered, d->idle);
    int given = 0;
    for (hwloc_obj_t unit = NULL; given < count && (unit = machine_next(d->unit, offered, unit));
         given++)
        hwloc_bitmap_or(member->cpus, member->cpus, unit->cpuset);
    hwloc_bitmap_and(member->cpus, member->cpus, g->pool);
    hwloc_bitmap_andnot(g->vacant, g->vacant, member->cpus);
    if (d->unit == HWLOC_OBJ_PU)
        mark_cores_used(d, member->cpus);
    hwloc_bitmap_free(offered);
    return given;
}

/* The next object of the level that has anything vacant, going round. */
static hwloc_obj_t next_domain(const group *g, hwloc_obj_t previous)
{
    const level map_by = policy->map_by != LEVEL_DEFAULT ? policy->map_by : policy->bind_to;
    const hwloc_obj_type_t type =
        map_by > LEVEL_CORE || policy->per_turn > 0 ? level_type(map_by) : HWLOC_OBJ_MACHINE;
    hwloc_obj_t next = machine_next(type, g->vacant, previous);
    return next ? next : machine_next(type, g->vacant, NULL);
}

/* When the units run out, the pool is dealt again. */
static void deal_units(const deal *d)
{
    const group *g = d->to;
    const int per_turn = policy->per_turn > 0 ? policy->per_turn : 1;
    hwloc_obj_t domain = NULL;
    for (int i = 0; i < g->size; i++) {
        int wanted = d->widths[i];
        if (wanted > 1 ? machine_count(d->unit, g->vacant) < wanted
                       : hwloc_bitmap_iszero(g->vacant))
            hwloc_bitmap_copy(g->vacant, g->pool);
        if (i % per_turn == 0)
            domain = next_domain(g, domain);
        g->ranks[i]->cpus = bitmap_new();
        if (domain)
            wanted -= give_units(d, g->ranks[i], domain->cpuset, wanted);
        give_units(d, g->ranks[i], g->pool, wanted);
    }
}

/* Widens a rank's CPUs to the objects that it is to be bound to, or narrows them to threads. */
static void fit_to_level(const deal *d, rank *member)
{
    const bool to_threads = policy->bind_to == LEVEL_HWTHREAD;
    const hwloc_obj_type_t type = to_threads ? d->unit : level_type(policy->bind_to);
    hwloc_cpuset_t own = bitmap_copy(member->cpus), part = bitmap_new();
    hwloc_bitmap_zero(member->cpus);
    int left = policy->bind_count > 0 ? policy->bind_count : MAX_RANKS;
    for (hwloc_obj_t each = NULL; left > 0 && (each = machine_next(type, own, each)); left--) {
        hwloc_bitmap_and(part, each->cpuset, d->to->pool);
        if (to_threads)
            hwloc_bitmap_singlify(part);
        hwloc_bitmap_or(member->cpus, member->cpus, part);
    }
    if (hwloc_bitmap_iszero(member->cpus))
        hwloc_bitmap_copy(member->cpus, own);
    hwloc_bitmap_free(own);
    hwloc_bitmap_free(part);
}

static unsigned position_of(hwloc_const_cpuset_t cpus)
{
    return machine_next(HWLOC_OBJ_PU, cpus, NULL)->logical_index;
}

static int compare_positions(const void *a, const void *b)
{
    return (int)position_of(*(const hwloc_cpuset_t *)a) -
           (int)position_of(*(const hwloc_cpuset_t *)b);
}

static void number_along_machine(const group *g)
{
    hwloc_cpuset_t *sorted = allocate((size_t)g->size, sizeof(hwloc_cpuset_t));
    for (int i = 0; i < g->size; i++)
        sorted[i] = g->ranks[i]->cpus;
    qsort(sorted, (size_t)g->size, sizeof(hwloc_cpuset_t), compare_positions);
    for (int i = 0; i < g->size; i++)
        g->ranks[i]->cpus = sorted[i];
    free(sorted);
}

/* The ranks that were dealt into `domain` cut its CPUs into equal shares. Returns how many. */
static int share_domain(const group *g, hwloc_const_cpuset_t domain)
{
    rank **inside = allocate((size_t)g->size, sizeof(rank *));
    int count = 0;
    for (int i = 0; i < g->size; i++)
        if (hwloc_bitmap_isincluded(g->ranks[i]->cpus, domain))
            inside[count++] = g->ranks[i];
    hwloc_cpuset_t *shares = cut_shares(domain, count);
    for (int i = 0; i < count; i++) {
        hwloc_bitmap_free(inside[i]->cpus);
        inside[i]->cpus = shares[i];
    }
    free(shares);
    free(inside);
    return count;
}

/* -map-by package alone says where a rank goes, and not that one core is enough for it. */
static bool shares_domains(const group *g)
{
    bool has_threads = false;
    for (int i = 0; i < g->size && !has_threads; i++)
        has_threads = group_threads_of(g->ranks[i]->app) > 0;
    return maps_inside_node() && policy->map_by > LEVEL_CORE && policy->bind_to == LEVEL_DEFAULT &&
           policy->width == 0 && !g->owns_pool && !has_threads;
}

static void deal_and_share_domains(const deal *d)
{
    hwloc_cpuset_t left = bitmap_copy(d->to->vacant), domain = bitmap_new();
    deal_units(d);
    const hwloc_obj_type_t type = level_type(policy->map_by);
    for (hwloc_obj_t each = NULL; (each = machine_next(type, left, each));) {
        hwloc_bitmap_and(domain, each->cpuset, left);
        if (share_domain(d->to, domain) > 0) /* NUMA nodes may have CPUs in common */
            hwloc_bitmap_andnot(left, left, domain);
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(domain);
}

/* ---- Choosing the way ---- */

/* Whole cores come before second threads. */
static bool give_own_cpus(deal *d)
{
    bool has_widths = false;
    for (int i = 0; i < d->to->size; i++)
        has_widths |= d->widths[i] > 0;
    if (!has_widths && !maps_inside_node())
        return give_shares(d);
    if (deals_threads() || !fits_in(d, HWLOC_OBJ_CORE)) {
        if (policy->bind_to == LEVEL_DEFAULT && !maps_inside_node() && !deals_threads() &&
            give_shares(d))
            return true;
        const bool needs_cores =
            policy->bind_to == LEVEL_CORE && policy->width > 1 && !deals_threads();
        if (needs_cores || !fits_in(d, HWLOC_OBJ_PU))
            return false;
    }
    if (shares_domains(d->to))
        deal_and_share_domains(d);
    else
        deal_units(d);
    return true;
}

bool group_bind(group *g)
{
    if (g->size == 0 || policy->bind_to == LEVEL_NODE)
        return false;
    deal d = {g, deals_threads() ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE,
              allocate((size_t)g->size, sizeof(int)), bitmap_copy(g->vacant)};
    for (int i = 0; i < g->size; i++)
        d.widths[i] = width_of(g, g->ranks[i]->app);
    bool is_bound = g->has_room && give_own_cpus(&d);
    if (!is_bound && policy->bind_to != LEVEL_DEFAULT) { /* the user insists, so ranks double up */
        deal_units(&d);
        is_bound = true;
    }
    if (is_bound && policy->fills)
        number_along_machine(g);
    for (int i = 0; i < g->size && policy->bind_to != LEVEL_DEFAULT; i++)
        fit_to_level(&d, g->ranks[i]);
    free(d.widths);
    hwloc_bitmap_free(d.idle);
    return is_bound;
}
