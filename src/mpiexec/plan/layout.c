#include "mpiexec/plan/layout.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/options/options.h"

static void add_run(host_list *layout, const char *name, int ranks)
{
    if (ranks <= 0)
        return;
    if (layout->count == 0 || strcmp(layout->items[layout->count - 1].name, name) != 0)
        hosts_add(layout, name, 0);
    int *slots = &layout->items[layout->count - 1].slots;
    *slots = (int)size_min((size_t)*slots + (size_t)ranks, MAX_RANKS);
}

static bool has_slots(const host_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].slots > 0)
            return true;
    return false;
}

/* A host's part in a deal. */
typedef struct hand {
    const char *name;
    int turn; /* ranks at a time */
    int room; /* how many more it may get */
} hand;

/* Hosts with no slots given share the ranks evenly, in blocks, which keeps neighbours together. */
static int ranks_at_a_turn(const host_list *hosts, size_t index, int size, bool any_slots)
{
    if (options.ranks_per_node > 0)
        return options.ranks_per_node;
    if (options.placement.map_by == LEVEL_NODE)
        return 1;
    int ranks = hosts->items[index].slots;
    if (!any_slots)
        ranks = (int)(((size_t)size + hosts->count - 1 - index) / hosts->count);
    return ranks > 0 ? ranks : 1;
}

static int most_ranks(const host *limited)
{
    if (options.placement.forbids_oversubscribing && limited->slots > 0)
        return limited->slots;
    return limited->max_slots > 0 ? limited->max_slots : INT_MAX;
}

/* Goes round the hands, and drops those that are full. With `finish_round`, the last round deals
 * whole turns, whose spare slots are for spawning. Returns how many ranks found no room. */
static int go_round(host_list *layout, hand *hands, size_t count, int left, bool finish_round)
{
    while (left > 0 && count > 0) {
        size_t open = 0;
        for (size_t i = 0; i < count; i++) {
            const int turn = (int)size_min(hands[i].turn, hands[i].room);
            const int given = (int)size_min(turn, left);
            add_run(layout, hands[i].name, finish_round ? turn : given);
            left -= given;
            if ((hands[i].room -= turn) > 0)
                hands[open++] = hands[i];
        }
        count = open;
    }
    return left;
}

/* Where ranks are dealt one at a time (-map-by node), pass 0 fills the slots of all hosts. Pass 1
 * deals the rest, or else all of them, up to each host's limit. */
static void deal(host_list *layout, const host_list *hosts, int size, bool finish_round)
{
    const bool any_slots = has_slots(hosts);
    const bool fills_slots =
        any_slots && options.placement.map_by == LEVEL_NODE && options.ranks_per_node == 0;
    hand *hands = allocate(hosts->count, sizeof *hands);
    int left = size;
    for (int pass = fills_slots ? 0 : 1; pass < 2; pass++) {
        for (size_t i = 0; i < hosts->count; i++) {
            const host *each = &hosts->items[i];
            const int slots = fills_slots ? (int)size_max(each->slots, 1) : 0;
            hands[i] = (hand){each->name, ranks_at_a_turn(hosts, i, size, any_slots),
                              pass == 0 ? slots : (int)size_max(most_ranks(each), slots) - slots};
        }
        left = go_round(layout, hands, hosts->count, left, finish_round);
    }
    free(hands);
    if (left > 0)
        die(EXIT_USAGE, "%d ranks would oversubscribe the hosts, which take at most %d", size,
            size - left);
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
