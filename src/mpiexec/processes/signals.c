#include "mpiexec/processes/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpiexec/processes/status.h"
#include "mpiexec/processes/tree.h"

/* A stopped process acts on no signal but SIGKILL until it is continued. */
static void send_and_continue(pid_t pid, int number)
{
    kill(pid, number);
    if (status_is_stopped(pid))
        kill(pid, SIGCONT);
}

void signals_pass_on(int number, bool is_from_keyboard)
{
    process_list all = tree_list();
    for (const process *each = all.items; each < all.items + all.count; each++)
        if ((!each->is_filter || status_expects_signal(each->pid, number)) &&
            !(is_from_keyboard && getpgid(each->pid) == getpgrp()))
            send_and_continue(each->pid, number);
    free(all.items);
}

static void offer_to_family(const process *first, const process *end, int number, bool insists)
{
    for (const process *each = first; each < end; each++)
        if (status_expects_signal(each->pid, number)) {
            kill(each->pid, number);
            insists = false;
        }
    for (const process *each = first; insists && each < end; each++)
        if (!each->is_filter)
            kill(each->pid, number);
}

void signals_offer(int number, bool insists)
{
    process_list all = tree_list();
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const rank *own = all.items[first].rank;
        while (end < all.count && all.items[end].rank == own)
            end++;
        offer_to_family(all.items + first, all.items + end, number, insists && own);
    }
    free(all.items);
}

void signals_end(int number, bool (*is_spared)(const rank *))
{
    process_list all = tree_list();
    for (const process *each = all.items; each < all.items + all.count; each++)
        if (!each->is_filter && !(is_spared && each->rank && is_spared(each->rank)))
            kill(each->pid, number);
    free(all.items);
}

bool signals_is_any_filter_left(void)
{
    process_list all = tree_list();
    bool found = false;
    for (size_t i = 0; i < all.count; i++)
        found |= all.items[i].is_filter;
    free(all.items);
    return found;
}

bool signals_is_any_handler_left(int number)
{
    process_list all = tree_list();
    bool found = false;
    for (size_t i = 0; i < all.count && !found; i++)
        found = !all.items[i].is_filter && status_expects_signal(all.items[i].pid, number);
    free(all.items);
    return found;
}
