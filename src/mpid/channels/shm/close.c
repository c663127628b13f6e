/* Keeps copies from buffer to buffer away from a rank that has given the link up.
 *
 * A writer makes its count of activity odd and then looks at `is_closed`. The closer sets that and
 * then looks at the count. All four are sequentially consistent, so one sees the other. */
#include <sched.h>

#include "mpid/channels/shm/area.h"
#include "mpid/node/life.h"

void shm_close(shm_link *link)
{
    if (atomic_exchange(&link->in->is_closed, true))
        return;
    _Atomic uint32_t *activity = &link->peers_control->activity;
    const uint32_t seen = atomic_load(activity);
    while (seen % 2 == 1 && atomic_load(activity) == seen && !life_is_dead(link->peer->neighbour))
        sched_yield();
}

bool shm_begin_write(shm_link *link)
{
    atomic_store(&link->own->control->activity, ++link->own->activity);
    return !atomic_load(&link->out->is_closed);
}

void shm_end_write(shm_link *link)
{
    /* Releases the copy to a closer that waits for it. */
    atomic_store_explicit(&link->own->control->activity, ++link->own->activity,
                          memory_order_release);
}

bool shm_read_is_valid(const shm_link *link)
{
    /* Puts the copy's loads before the look at the flag. */
    atomic_thread_fence(memory_order_acquire);
    return !atomic_load_explicit(&link->out->is_closed, memory_order_relaxed);
}
