#include "mpiexec/resources/machine.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "util/cgroup.h"

static hwloc_topology_t topology;
static bool has_devices;
static hwloc_cpuset_t usable;
static int cpu_count;

hwloc_bitmap_t bitmap_new(void)
{
    return checked(hwloc_bitmap_alloc());
}

hwloc_bitmap_t bitmap_copy(hwloc_const_bitmap_t original)
{
    return checked(hwloc_bitmap_dup(original));
}

/* hwloc's plugins double the time to load, and we need one only to read XML. The variable is put
 * back, since the ranks inherit our environment. */
static void init_topology(void)
{
    bool skip_plugins = !getenv("HWLOC_XMLFILE") && !getenv("HWLOC_PLUGINS_PATH");
    if (skip_plugins)
        setenv("HWLOC_PLUGINS_PATH", "", 1);
    if (hwloc_topology_init(&topology) != 0)
        die(EXIT_FAILURE, "cannot start hwloc: %s", strerror(errno));
    if (skip_plugins)
        unsetenv("HWLOC_PLUGINS_PATH");
}

/* hwloc reads these variables too, but falls back on the real machine if they are bad. */
static void choose_source(void)
{
    const char *synthetic = getenv("HWLOC_SYNTHETIC"), *xml = getenv("HWLOC_XMLFILE");
    if (synthetic && hwloc_topology_set_synthetic(topology, synthetic) != 0)
        die(EXIT_USAGE, "HWLOC_SYNTHETIC='%s' does not describe a machine", synthetic);
    if (!synthetic && xml && hwloc_topology_set_xml(topology, xml) != 0)
        die(EXIT_USAGE, "HWLOC_XMLFILE=%s cannot be read as a topology", xml);
}

static void load(bool with_devices)
{
    if (topology)
        hwloc_topology_destroy(topology);
    init_topology();
    choose_source();
    /* Without this, hwloc visits every processor in turn. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (with_devices)
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) != 0)
        die(EXIT_FAILURE, "hwloc cannot load the topology: %s; -bind-to none does without",
            strerror(errno));
    has_devices = with_devices;
}

hwloc_topology_t machine_topology(void)
{
    if (!topology)
        load(false);
    return topology;
}

hwloc_topology_t machine_topology_with_devices(void)
{
    if (!has_devices)
        load(true);
    return topology;
}

hwloc_const_cpuset_t machine_cpus(void)
{
    if (usable)
        return usable;
    usable = bitmap_copy(hwloc_topology_get_allowed_cpuset(machine_topology()));
    hwloc_cpuset_t affinity = bitmap_new();
    if (hwloc_get_cpubind(topology, affinity, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_bitmap_intersects(usable, affinity))
        hwloc_bitmap_and(usable, usable, affinity);
    hwloc_bitmap_free(affinity);
    return usable;
}

static int count_cpus(void)
{
    if (getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_XMLFILE"))
        return hwloc_bitmap_weight(machine_cpus());
    cpu_set_t affinity;
    int cpus = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                   ? CPU_COUNT(&affinity)
                   : hwloc_bitmap_weight(machine_cpus());
    int quota = cgroup_cpu_limit();
    return quota > 0 && quota < cpus ? quota : cpus;
}

int machine_cpu_count(void)
{
    if (cpu_count == 0)
        cpu_count = count_cpus();
    return cpu_count;
}

void machine_narrow(hwloc_const_cpuset_t cpus)
{
    machine_cpus();
    hwloc_bitmap_and(usable, usable, cpus);
    cpu_count = (int)size_min(machine_cpu_count(), hwloc_bitmap_weight(usable));
}

hwloc_obj_t machine_next(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus, hwloc_obj_t previous)
{
    int depth = type == HWLOC_OBJ_CORE ? hwloc_get_type_or_below_depth(machine_topology(), type)
                                       : hwloc_get_type_or_above_depth(machine_topology(), type);
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, depth, previous);
}

int machine_count(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    for (hwloc_obj_t each = NULL; (each = machine_next(type, cpus, each));)
        count++;
    return count;
}
