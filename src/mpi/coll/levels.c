#include "mpi/coll/levels.h"

#include <sched.h>
#include <string.h>

#include "include/mpid.h"
#include "mpi/coll/tree.h"

/* Except at the top, a level of fewer than 4 members costs more in steps than it saves in reads. */
enum { LEAST_FAN_IN_BITS = 2 };

static int object_of(const char *level)
{
    int depth = 0;
    while (strcmp(MPID_Hardware_level(depth), level) != 0)
        depth++;
    return MPID_Hardware_object(depth);
}

/* Each object costs a few reads of sysfs, so they are asked for once, and not by the unbound ranks
 * of a crowded node. */
Location location_of_process(void)
{
    static const char *const shared_levels[SHARED_KINDS] = {"Package", "NUMANode", "L3Cache"};
    static Location own;
    if (own.cpus > 0)
        return own;
    cpu_set_t cpus;
    own.cpus = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
    own.is_crowded = MPIR_Process.crowded;
    own.core = object_of("Core");
    for (int kind = 0; kind < SHARED_KINDS; kind++)
        own.shared[kind] = own.is_crowded && own.core < 0 ? -1 : object_of(shared_levels[kind]);
    return own;
}

static bool have_few_cpus(const Location locations[], int size)
{
    int cores[FAN_IN + 1], count = 0;
    for (int member = 0; member < size; member++) {
        int known = 0;
        while (known < count && cores[known] != locations[member].core)
            known++;
        if (known == count)
            cores[count++] = locations[member].core;
        if (count > FAN_IN || locations[member].cpus > FAN_IN)
            return false;
    }
    return true;
}

/* How often the range must be halved until each part is inside one object of that kind. */
static int depth_inside(const Location locations[], Range range, int kind)
{
    const int object = locations[range.first].shared[kind];
    bool is_inside = range.size == 1 || object >= 0;
    for (int member = range.first + 1; is_inside && member <= range_last(range); member++)
        is_inside = locations[member].shared[kind] == object;
    if (is_inside)
        return 0;
    const int lower = depth_inside(locations, lower_half(range), kind);
    const int upper = depth_inside(locations, upper_half(range), kind);
    return 1 + (lower > upper ? lower : upper);
}

/* A set of depths, with a bit for each. */
static unsigned hardware_depths(const Location locations[], int size)
{
    unsigned depths = 0;
    for (int kind = 0; kind < SHARED_KINDS; kind++) {
        const int depth = depth_inside(locations, (Range){0, size}, kind);
        if (size >> depth >= 1 << LEAST_FAN_IN_BITS)
            depths |= 1U << depth;
    }
    return depths;
}

/* The depth of the level above one of that depth. */
static int depth_above(int depth, unsigned hardware)
{
    const int least = depth > FAN_IN_BITS ? depth - FAN_IN_BITS : 0;
    for (int above = depth - LEAST_FAN_IN_BITS; above > least; above--)
        if (hardware >> above & 1)
            return above;
    return least;
}

Levels levels_choose(const Location locations[], int size)
{
    /* Few CPUs pass few lines around, and each level would cost a round of context switches. */
    if (locations[LEADER].is_crowded && have_few_cpus(locations, size))
        return (Levels){.count = 1};
    const unsigned hardware = hardware_depths(locations, size);
    int depth = 0;
    while ((size - 1) >> depth >= FAN_IN || hardware >> depth > 1)
        depth++;
    Levels levels = {1, {depth}};
    while (depth > 0)
        levels.depths[levels.count++] = depth = depth_above(depth, hardware);
    return levels;
}
