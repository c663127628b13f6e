/* Peers that have died. Channels report theirs; for the node's ranks, the device has to look. */
#include "mpid/hang/death.h"

#include "mpid/failure.h"

static void note_death(int id)
{
    peer *other = peer_route(id) == ROUTE_SHM ? peer_get(id) : NULL;
    if (other && !other->error)
        failure_note(other,
                     peer_error(other, MPID_ERR_PROC_ABORTED, "is lost", "its process has ended"));
}

OUT_OF_LINE void death_look(void)
{
    enum { INTERVAL_NS = 50000000 };
    static uint64_t looked_at;
    const uint64_t now = clock_now_ns();
    if (now - looked_at < INTERVAL_NS)
        return;
    looked_at = now;
    shm_find_dead(note_death);
}

bool MPID_Any_peer_has_failed(void)
{
    return failure_has_happened;
}

int MPID_Peer_death(int id)
{
    peer *other = peer_get(id);
    if (!other)
        return MPID_SUCCESS;
    /* A neighbour also has an error when the launcher is gone, but it can still use our memory. */
    if (other->route == ROUTE_SHM) {
        if (LIKELY(!shm_is_dead(other->link)))
            return MPID_SUCCESS;
        note_death(id);
        return other->error;
    }
    return MPID_Error_class(other->error) == MPID_ERR_PROC_ABORTED ? other->error : MPID_SUCCESS;
}
