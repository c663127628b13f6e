#include "mpiexec/plan/plan.h"

#include "mpiexec/options/allocation.h"
#include "mpiexec/options/options.h"
#include "mpiexec/options/this_host.h"
#include "mpiexec/placement/group.h"
#include "mpiexec/placement/listed.h"
#include "mpiexec/plan/layout.h"

static program_list *const programs = &options.programs;
static const placement_policy *const policy = &options.placement;

/* The nodes of the first program, and of any others that name none. */
typedef struct nodes {
    const host_list *hosts; /* empty in a Slurm allocation, and for this node alone */
    int count, slots;
    bool has_this_one;
} nodes;

static nodes find_nodes(const host_list *allocated)
{
    const host_list *hosts = allocated->count > 0 ? allocated : &programs->items[0].hosts;
    const slurm_allocation slurm = allocation_of_slurm();
    const bool stays = options_say_local();
    if (hosts->count > 0)
        return (nodes){hosts, (int)hosts->count, hosts_slots(hosts),
                       stays || hosts_count_local(hosts) > 0};
    return (nodes){hosts, slurm.nodes > 0 && !stays ? slurm.nodes : 1,
                   slurm.tasks > 0 ? slurm.tasks : 1,
                   stays || slurm.nodes == 0 || slurm.has_this_node};
}

static int product(int a, int b)
{
    return (int)size_min((size_t)a * (size_t)b, MAX_RANKS + 1);
}

/* Options that count nodes count a host once, though a file such as PBS's has it once a slot. */
static void merge_repeated_hosts(void)
{
    if (options.ranks_per_node == 0 && policy->per_turn == 0 && policy->map_by != LEVEL_NODE)
        return;
    for (size_t i = 0; i < programs->count; i++)
        hosts_merge(&programs->items[i].hosts);
}

/* ---- Sizes ---- */

/* For -map-by ppr, the other nodes are taken to be like this one. */
static void settle_ranks_per_node(const nodes *given)
{
    if (policy->per_turn == 0 || options.ranks_per_node > 0)
        return;
    if (policy->map_by == LEVEL_NODE)
        options.ranks_per_node = policy->per_turn;
    else if (given->has_this_one)
        options.ranks_per_node =
            product(policy->per_turn, machine_count(level_type(policy->map_by), machine_cpus()));
}

/* Without -n: a rank for each slot that the user or the batch system has named, or else one. */
static int default_size(const program *app, const nodes *given)
{
    const bool is_alone = programs->count == 1;
    if (options.ranks.count > 0 && is_alone)
        return (int)options.ranks.count;
    if (options.ranks_per_node > 0)
        return product(options.ranks_per_node,
                       app->hosts.count > 0 ? (int)app->hosts.count : given->count);
    if (policy->per_turn > 0)
        die(EXIT_USAGE, "-map-by ppr cannot count the parts of other nodes from here; add -n");
    if (app->hosts.count > 0)
        return hosts_slots(&app->hosts);
    return is_alone ? given->slots : 1;
}

static void settle_sizes(const nodes *given)
{
    settle_ranks_per_node(given);
    for (program *app = programs->items; app < programs->items + programs->count; app++) {
        if (app->size == 0)
            app->size = default_size(app, given);
        if (app->block && policy->listed != LISTING_NONE)
            die(EXIT_USAGE,
                "--block chooses CPUs itself, and cannot go with a list of each rank's");
    }
    if (programs_size(programs) > MAX_RANKS)
        die(EXIT_USAGE, "a job has at most %d ranks", MAX_RANKS);
}

/* On one node, slots that the user has counted say how large the universe is. */
static void settle_universe(const host_list *hosts)
{
    if (options.universe_size == 0 &&
        (hosts->count > 1 || (hosts->count == 1 && hosts->items[0].slots > 0)))
        options.universe_size = hosts_slots(hosts);
}

/* ---- Rank files ---- */

static void read_rank_file(const nodes *given)
{
    host_list named = {0};
    for (size_t i = 0; i < given->hosts->count; i++)
        hosts_add(&named, given->hosts->items[i].name, 0);
    if (named.count == 0 && given->count == 1 && given->has_this_one)
        hosts_add(&named, "localhost", 0);
    hosts_merge(&named);
    options.ranks = rank_file_read(policy->rank_file, &named);
    hosts_free(&named);
}

/* Its hosts take the place of any others. */
static void follow_rank_file(void)
{
    const size_t size = (size_t)programs_size(programs);
    if (size > options.ranks.count)
        die(EXIT_USAGE, "%s has no line for rank %zu", policy->rank_file, options.ranks.count);
    for (size_t i = 0; i < programs->count; i++)
        hosts_free(&programs->items[i].hosts);
    for (size_t i = 0; i < size; i++)
        hosts_add(&programs->items[0].hosts, options.ranks.items[i].host, 1);
    options.ranks_per_node = 0;
}

/* ---- All of it ---- */

void plan_settle(void)
{
    host_list allocated = {0}, *first_hosts = &programs->items[0].hosts;
    if (first_hosts->count == 0 && !options.ignores_allocation && !options_say_local() &&
        allocation_of_slurm().nodes == 0)
        allocation_add_hosts(&allocated);
    merge_repeated_hosts();
    const nodes given = find_nodes(&allocated);
    if (given.has_this_one)
        listed_narrow_machine();
    if (policy->listed == LISTING_RANK_FILE)
        read_rank_file(&given);
    settle_sizes(&given);
    settle_universe(given.hosts);
    if (allocated.count > 0)
        *first_hosts = allocated;
    if (policy->listed == LISTING_RANK_FILE)
        follow_rank_file();
}

void plan_check_slots(void)
{
    host_list layout = layout_make();
    hosts_free(&layout);
    const host_list *hosts = &programs->items[0].hosts;
    const bool has_slots = hosts->count > 0 && hosts->items[0].slots > 0;
    if (policy->forbids_oversubscribing && !has_slots &&
        programs_size(programs) > machine_cpu_count())
        die(EXIT_USAGE, "%d ranks would oversubscribe the %d CPUs", programs_size(programs),
            machine_cpu_count());
}
