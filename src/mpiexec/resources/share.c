/* To keep a share together, we look for the smallest object of the topology (a cache, a package,
 * at last the machine) that has all of it free, and call its CPUs the scope. A device or a NUMA
 * node is in scope if it is next to any of them. */
#include "mpiexec/resources/share.h"

#include <stdint.h>
#include <stdlib.h>

#include "mpiexec/resources/devices.h"

static size_t numa_count(void)
{
    return (size_t)hwloc_get_nbobjs_by_type(machine_topology(), HWLOC_OBJ_NUMANODE);
}

static hwloc_obj_t numa_node(size_t index)
{
    return hwloc_get_obj_by_type(machine_topology(), HWLOC_OBJ_NUMANODE, (unsigned)index);
}

share share_new(void)
{
    return (share){.cpus = bitmap_new(),
                   .devices = bitmap_new(),
                   .memory = allocate(numa_count(), sizeof(size_t))};
}

void share_free(share *unwanted)
{
    hwloc_bitmap_free(unwanted->cpus);
    hwloc_bitmap_free(unwanted->devices);
    free(unwanted->memory);
    *unwanted = (share){0};
}

void share_merge(share *into, const share *other)
{
    for (resource kind = 0; kind < RESOURCE_KINDS; kind++)
        into->has.of[kind] += other->has.of[kind];
    hwloc_bitmap_or(into->cpus, into->cpus, other->cpus);
    hwloc_bitmap_or(into->devices, into->devices, other->devices);
    for (size_t i = 0; i < numa_count(); i++)
        into->memory[i] += other->memory[i];
}

hwloc_cpuset_t share_neighbourhood(const share *own)
{
    hwloc_cpuset_t near = bitmap_new();
    for (int i = -1; (i = hwloc_bitmap_next(own->devices, i)) >= 0;)
        hwloc_bitmap_or(near, near, devices_all()->items[i].near);
    for (size_t i = 0; i < numa_count(); i++)
        if (own->memory[i] > 0)
            hwloc_bitmap_or(near, near, numa_node(i)->cpuset);
    return near;
}

hwloc_nodeset_t share_memory_nodes(const share *own)
{
    hwloc_nodeset_t nodes = bitmap_new();
    for (size_t i = 0; i < numa_count(); i++)
        if (own->memory[i] > 0)
            hwloc_bitmap_or(nodes, nodes, numa_node(i)->nodeset);
    return nodes;
}

/* ---- Taking one kind from inside a scope, until `own` has `wanted` or none is left ---- */

typedef struct search {
    share *own;
    const share *taken;
    resource kind;
    size_t wanted;
} search;

static size_t missing(const search *s)
{
    return s->wanted > s->own->has.of[s->kind] ? s->wanted - s->own->has.of[s->kind] : 0;
}

static void take_devices(const search *s, hwloc_const_cpuset_t scope)
{
    for (unsigned i = 0; missing(s) && i < devices_all()->count; i++) {
        const device *each = &devices_all()->items[i];
        if ((each->family == FAMILY_NETWORK) == (s->kind == RESOURCE_NETWORK) &&
            hwloc_bitmap_intersects(each->near, scope) &&
            !hwloc_bitmap_isset(s->taken->devices, i) && !hwloc_bitmap_isset(s->own->devices, i)) {
            hwloc_bitmap_set(s->own->devices, i);
            s->own->has.of[s->kind]++;
        }
    }
}

static void take_cpus(const search *s, hwloc_const_cpuset_t scope)
{
    hwloc_obj_type_t type = s->kind == RESOURCE_PACKAGE ? HWLOC_OBJ_PACKAGE
                            : s->kind == RESOURCE_CORE  ? HWLOC_OBJ_CORE
                                                        : HWLOC_OBJ_PU;
    hwloc_cpuset_t cpus = bitmap_new();
    for (hwloc_obj_t each = NULL; missing(s) && (each = machine_next(type, scope, each));) {
        hwloc_bitmap_and(cpus, each->cpuset, machine_cpus());
        if (!hwloc_bitmap_iszero(cpus) && hwloc_bitmap_isincluded(cpus, scope) &&
            !hwloc_bitmap_intersects(cpus, s->taken->cpus) &&
            !hwloc_bitmap_intersects(cpus, s->own->cpus)) {
            hwloc_bitmap_or(s->own->cpus, s->own->cpus, cpus);
            s->own->has.of[s->kind]++;
        }
    }
    hwloc_bitmap_free(cpus);
}

static void take_bytes(const search *s, size_t node, size_t most)
{
    const size_t left = numa_node(node)->attr->numanode.local_memory - s->taken->memory[node] -
                        s->own->memory[node];
    const size_t bytes = size_min(size_min(missing(s), left), most);
    s->own->memory[node] += bytes;
    s->own->has.of[s->kind] += bytes;
}

static void take_memory(const search *s, hwloc_const_cpuset_t scope)
{
    for (size_t i = 0; i < numa_count(); i++)
        if (hwloc_bitmap_intersects(numa_node(i)->cpuset, scope))
            take_bytes(s, i, SIZE_MAX);
}

/* Each of the share's CPUs has an equal part of the memory on its own node, as far as that goes. Of
 * two nodes at one CPU, the first is the ordinary memory. */
static void spread_memory(const search *s)
{
    hwloc_cpuset_t left = bitmap_copy(s->own->cpus);
    for (size_t i = 0; i < numa_count() && !hwloc_bitmap_iszero(left); i++) {
        const size_t before = (size_t)hwloc_bitmap_weight(left);
        hwloc_bitmap_andnot(left, left, numa_node(i)->cpuset);
        const size_t here = before - (size_t)hwloc_bitmap_weight(left);
        take_bytes(s, i, here == before ? SIZE_MAX : missing(s) / before * here);
    }
    hwloc_bitmap_free(left);
}

static void take(const search *s, hwloc_const_cpuset_t scope)
{
    if (s->kind == RESOURCE_GPU || s->kind == RESOURCE_NETWORK)
        take_devices(s, scope);
    else if (s->kind == RESOURCE_MEMORY)
        take_memory(s, scope);
    else
        take_cpus(s, scope);
}

size_t share_available(resource kind, const share *taken)
{
    if (kind == RESOURCE_GPU || kind == RESOURCE_NETWORK)
        devices_all();
    share all = share_new();
    take(&(search){&all, taken, kind, SIZE_MAX}, hwloc_get_root_obj(machine_topology())->cpuset);
    size_t count = all.has.of[kind];
    share_free(&all);
    return count;
}

/* ---- Taking all kinds together ---- */

static bool fill(share *own, const amounts *wanted, const share *taken, hwloc_const_cpuset_t scope)
{
    for (resource kind = 0; kind < RESOURCE_KINDS; kind++) {
        search s = {own, taken, kind, wanted->of[kind]};
        hwloc_cpuset_t near = share_neighbourhood(own);
        if (kind == RESOURCE_MEMORY && !hwloc_bitmap_iszero(own->cpus)) {
            spread_memory(&s);
            hwloc_bitmap_copy(near, own->cpus);
        }
        hwloc_bitmap_and(near, near, scope);
        take(&s, near);
        take(&s, scope);
        hwloc_bitmap_free(near);
        if (missing(&s))
            return false;
    }
    return true;
}

static bool try_scope(share *own, const amounts *wanted, const share *taken,
                      hwloc_const_cpuset_t scope)
{
    if (!hwloc_bitmap_isincluded(own->cpus, scope))
        return false;
    share trial = share_new();
    share_merge(&trial, own);
    bool filled = fill(&trial, wanted, taken, scope);
    share_free(filled ? own : &trial);
    if (filled)
        *own = trial;
    return filled;
}

bool share_grow(share *own, const amounts *wanted, const share *taken)
{
    if (wanted->of[RESOURCE_GPU] > 0 || wanted->of[RESOURCE_NETWORK] > 0)
        devices_all(); /* before we hold any object of the topology */
    hwloc_topology_t topology = machine_topology();
    for (int depth = hwloc_topology_get_depth(topology) - 1; depth >= 0; depth--)
        for (hwloc_obj_t each = NULL; (each = hwloc_get_next_obj_by_depth(topology, depth, each));)
            if (try_scope(own, wanted, taken, each->cpuset))
                return true;
    return false;
}
