#include "mpid/wait/death.h"

#include "mpid/node/life.h"
#include "mpid/protocol/failure.h"
#include "mpid/wait/lock.h"
#include "pmi/pmi.h"

static bool has_seen_spawned_jobs_end;

/* Returns the peer's error. */
static int fail_dead_neighbour(endpoint *home, int id)
{
    peer *other = peer_get(home, id);
    if (other && !other->error)
        peer_fail(other,
                  peer_error(other, MPID_ERR_PROC_ABORTED, "is lost", "its process has ended"));
    return other ? other->error : MPID_SUCCESS;
}

/* A channel reports a death only to the endpoints that have a link to that rank. The last packets
 * of one that has finalized may still be on their way to this endpoint. */
static void adopt_reported_deaths(endpoint *home)
{
    for (int id = 0; id < MPIR_Process.size; id++) {
        peer *other = rank_death(id) && !rank_has_left(id) ? peer_get(home, id) : NULL;
        if (other && !other->link)
            peer_fail(other, rank_death(id));
    }
}

OUT_OF_LINE void death_look(void)
{
    enum { INTERVAL_NS = 50000000 };
    const uint64_t now = clock_now_ns();
    FOR_EACH_HELD (home) {
        if (!home->peers || now - home->deaths_sought_at < INTERVAL_NS)
            continue;
        home->deaths_sought_at = now;
        for (int i = 0; i < node.count; i++)
            if (i != node.self && life_is_dead(i) && peer_route(device.node_ranks[i]) == ROUTE_SHM)
                fail_dead_neighbour(home, device.node_ranks[i]);
        if (MPID_Any_peer_has_failed())
            adopt_reported_deaths(home);
    }
}

bool MPID_Any_peer_has_failed(void)
{
    return atomic_load_explicit(&device.has_failed_peer, memory_order_relaxed);
}

int MPID_Peer_death(int id)
{
    endpoint *home = &endpoints[MPID_Endpoint_held()];
    const peer *other = peer_get(home, id);
    if (!other)
        return MPID_SUCCESS;
    /* A neighbour also has an error when the launcher is gone, but it can still use our memory. */
    if (other->route == ROUTE_SHM)
        return LIKELY(!life_is_dead(other->neighbour)) ? MPID_SUCCESS
                                                       : fail_dead_neighbour(home, id);
    if (MPID_Error_class(other->error) == MPID_ERR_PROC_ABORTED)
        return other->error;
    return id < MPIR_Process.size ? rank_death(id) : MPID_SUCCESS;
}

/* A process that started its own mpiexec goes on without it, and loses only what it has spawned. */
void death_look_for_launcher(void)
{
    const int status = pmi_check_launcher();
    if (status == PMI_ERR_JOB_ABORTED && !has_seen_spawned_jobs_end) {
        has_seen_spawned_jobs_end = true;
        failure_watch_spawned_jobs();
    } else if (status != PMI_OK && status != PMI_ERR_JOB_ABORTED) {
        device_fail(MPID_Error(MPID_ERR_PROC_ABORTED, "%s", pmi_error_text()));
    }
}

void death_note_spawn(void)
{
    has_seen_spawned_jobs_end = false;
}
