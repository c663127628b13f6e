#include "mpiexec/handover/layout.h"

#include <string.h>

#include "mpiexec/options/options.h"

static void add_run(host_list *layout, const char *name, int ranks)
{
    if (ranks <= 0)
        return;
    if (layout->count == 0 || strcmp(layout->items[layout->count - 1].name, name) != 0)
        hosts_add(layout, name, 0);
    layout->items[layout->count - 1].slots += ranks;
}

static bool has_slots(const host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].slots > 0)
            return true;
    return false;
}

/* Hosts with no slots given share the ranks evenly, in blocks, which keeps neighbours together. */
static int ranks_at_a_turn(const host_list *hosts, size_t index, int size)
{
    if (options.ranks_per_node > 0)
        return options.ranks_per_node;
    if (options.placement.map_by == LEVEL_NODE)
        return 1;
    int ranks = hosts->items[index].slots;
    if (ranks == 0 && !has_slots(hosts))
        ranks = (int)(((size_t)size + hosts->count - 1 - index) / hosts->count);
    return ranks > 0 ? ranks : 1;
}

static void deal(host_list *layout, const host_list *hosts, int size, bool finish_round)
{
    for (int left = size; left > 0;) {
        for (size_t i = 0; i < hosts->count; i++) {
            int turn = ranks_at_a_turn(hosts, i, size);
            add_run(layout, hosts->items[i].name, finish_round || turn < left ? turn : left);
            left -= turn < left ? turn : left;
        }
    }
}

/* A list of hosts serves its own program, and those after it that have none. */
host_list layout_make(void)
{
    const program_list *programs = &options.programs;
    host_list layout = {0}, here = {0};
    hosts_add(&here, "localhost", 0);
    const host_list *hosts = &here;
    int waiting = 0;
    for (const program *app = programs->items; app < programs->items + programs->count; app++) {
        if (app->hosts.count > 0) {
            deal(&layout, hosts, waiting, false);
            hosts = &app->hosts;
            waiting = 0;
        }
        waiting += app->size;
    }
    if (hosts != &here)
        deal(&layout, hosts, waiting, true);
    hosts_free(&here);
    return layout;
}

host_list layout_slice(const host_list *layout, int first, int count)
{
    host_list slice = {0};
    int start = 0, end = first + count;
    for (size_t i = 0; i < layout->count && start < end; start += layout->items[i++].slots) {
        int stop = start + layout->items[i].slots;
        add_run(&slice, layout->items[i].name,
                (stop < end ? stop : end) - (start > first ? start : first));
    }
    return slice;
}
