#include "mpiexec/placement/listed.h"

#include <stdlib.h>

#include "mpiexec/options/cpu_list.h"
#include "mpiexec/options/options.h"

/* Sets of CPUs, in the order in which they were named. */
typedef struct cpusets {
    hwloc_cpuset_t *items;
    size_t count;
} cpusets;

/* Where a list comes from, and what its numbers count. */
typedef struct source {
    const char *subject;
    origin where;
    bool by_kernel; /* CPUs as taskset has them, and not cores or threads as lstopo does */
} source;

static hwloc_cpuset_t add_set(cpusets *sets)
{
    sets->items = grow(sets->items, sets->count, sizeof(hwloc_cpuset_t));
    return sets->items[sets->count++] = bitmap_new();
}

static void cpusets_free(cpusets *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        hwloc_bitmap_free(sets->items[i]);
    free(sets->items);
}

/* ---- From numbers to CPUs ---- */

static hwloc_obj_t nth_within(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus, int number)
{
    hwloc_obj_t found = NULL;
    while ((found = machine_next(type, cpus, found)) && number > 0)
        number--;
    return found;
}

static hwloc_const_cpuset_t cpus_of_package(int number, const source *from)
{
    hwloc_const_cpuset_t all = hwloc_get_root_obj(machine_topology())->cpuset;
    if (number == ANY_PACKAGE)
        return all;
    hwloc_obj_t package = nth_within(HWLOC_OBJ_PACKAGE, all, number);
    if (!package)
        reject(from->where, "%s names package %d, but the machine has %d", from->subject, number,
               machine_count(HWLOC_OBJ_PACKAGE, all));
    return package->cpuset;
}

static _Noreturn void reject_unit(int number, const source *from)
{
    char *usable = NULL;
    hwloc_bitmap_list_asprintf(&usable, machine_cpus());
    reject(from->where, "%s names %s %d, which is not among the CPUs that mpiexec has (%s)",
           from->subject,
           from->by_kernel                    ? "CPU"
           : options.placement.counts_threads ? "hardware thread"
                                              : "core",
           number, usable);
}

static void add_range(cpusets *units, const cpu_range *range, const source *from)
{
    const hwloc_obj_type_t type = options.placement.counts_threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE;
    hwloc_const_cpuset_t scope = cpus_of_package(range->package, from);
    const bool is_all = range->last == TO_THE_END;
    const size_t before = units->count;
    for (int i = range->first; i <= (is_all ? machine_count(type, scope) - 1 : range->last); i++) {
        hwloc_obj_t unit = from->by_kernel
                               ? hwloc_get_pu_obj_by_os_index(machine_topology(), (unsigned)i)
                               : nth_within(type, scope, i);
        if (unit && hwloc_bitmap_intersects(unit->cpuset, machine_cpus()))
            hwloc_bitmap_and(add_set(units), unit->cpuset, machine_cpus());
        else if (!is_all)
            reject_unit(i, from);
    }
    if (units->count == before)
        reject_unit(range->first, from);
}

/* A set for each core or CPU that the list names. */
static cpusets units_in(const char *text, const source *from)
{
    cpusets units = {0};
    cpu_list list = cpu_list_parse(text, from->subject, from->where);
    for (size_t i = 0; i < list.count; i++)
        add_range(&units, &list.items[i], from);
    free(list.items);
    return units;
}

/* One set for all of them. */
static void add_whole(cpusets *sets, const char *text, const source *from)
{
    cpusets units = units_in(text, from);
    hwloc_cpuset_t whole = add_set(sets);
    for (size_t i = 0; i < units.count; i++)
        hwloc_bitmap_or(whole, whole, units.items[i]);
    cpusets_free(&units);
}

/* ---- The listings ---- */

static const source of_cpu_set = {.subject = "--cpu-set"};

void listed_narrow_machine(void)
{
    if (!options.placement.cpu_set)
        return;
    cpusets whole = {0};
    add_whole(&whole, options.placement.cpu_set, &of_cpu_set);
    machine_narrow(whole.items[0]);
    cpusets_free(&whole);
}

static void add_user_sets(cpusets *sets)
{
    strings lists = {0};
    strings_split(&lists, options.placement.user_cpus, ",");
    for (size_t i = 0; i < lists.count; i++)
        add_whole(sets, lists.items[i], &(source){.subject = "-bind-to user", .by_kernel = true});
    strings_free(&lists);
}

/* Those of the first ranks. Any further ranks go round again. */
static cpusets sets_for(int size)
{
    const listing listed = options.placement.listed;
    cpusets sets = {0};
    if (listed == LISTING_ORDERED)
        return units_in(options.placement.cpu_set, &of_cpu_set);
    if (listed == LISTING_USER)
        add_user_sets(&sets);
    else if (listed == LISTING_WHOLE_SET)
        hwloc_bitmap_copy(add_set(&sets), machine_cpus());
    else if (listed == LISTING_RR)
        for (int cpu = -1; (cpu = hwloc_bitmap_next(machine_cpus(), cpu)) >= 0;)
            hwloc_bitmap_set(add_set(&sets), (unsigned)cpu);
    else
        for (const rank_line *line = options.ranks.items; line < options.ranks.items + size; line++)
            add_whole(&sets, line->cpus, &(source){.subject = "slot=", .where = line->where});
    return sets;
}

/* Each rank takes the first of its CPUs that is left, and those with a single one choose first. */
static int count_sharers(const job *placed)
{
    int sharers = 0;
    hwloc_cpuset_t taken = bitmap_new(), left = bitmap_new();
    for (int pass = 0; pass < 2; pass++) {
        for (const rank *each = placed->ranks; each < placed->ranks + placed->size; each++) {
            if ((hwloc_bitmap_weight(each->cpus) == 1) != (pass == 0))
                continue;
            hwloc_bitmap_andnot(left, each->cpus, taken);
            if (hwloc_bitmap_iszero(left))
                sharers++;
            else
                hwloc_bitmap_set(taken, (unsigned)hwloc_bitmap_first(left));
        }
    }
    hwloc_bitmap_free(taken);
    hwloc_bitmap_free(left);
    return sharers;
}

int listed_bind(job *placed)
{
    cpusets sets = sets_for(placed->size);
    for (size_t i = 0; sets.count > 0 && i < (size_t)placed->size; i++)
        placed->ranks[i].cpus = bitmap_copy(sets.items[i % sets.count]);
    cpusets_free(&sets);
    return count_sharers(placed);
}
