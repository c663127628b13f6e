#include "mpid/protocol/failure.h"

#include "mpid/channels/network.h"
#include "mpid/channels/shm/shm.h"
#include "mpid/match/match.h"
#include "mpid/protocol/credit.h"
#include "mpid/protocol/outbox.h"

/* ---- Making links early, since a channel learns of a peer's death only through a link ---- */

/* A receive from any source of another job fails once all are lost. The links are all made now,
 * since those ranks will end together, and UCX copes badly with one that ends while we connect. */
static void watch_other_job(const MPID_Comm *comm)
{
    static uint64_t watched_context; /* only endpoint 0 comes here */
    if (comm->context == watched_context)
        return;
    watched_context = comm->context;
    for (int rank = 0; rank < comm->remote_size && comm->peers[rank] >= MPIR_Process.size; rank++)
        link_ensure(endpoints[0].peers[comm->peers[rank]]);
}

OUT_OF_LINE void failure_watch(const MPID_Comm *comm, int source)
{
    peer *from = source >= 0 ? peer_get(endpoint_of(comm), comm->peers[source]) : NULL;
    if (from)
        link_ensure(from);
    if (source == MPID_ANY_SOURCE && comm->remote_size > 0 && comm->peers[0] >= MPIR_Process.size)
        watch_other_job(comm);
}

/* We do not know which peers are of the spawned jobs, so the end of any peer of another job is
 * taken for a failure. */
void failure_watch_spawned_jobs(void)
{
    endpoint *home = &endpoints[0];
    for (int id = MPIR_Process.size; id < home->peer_count; id++) {
        peer *other = home->peers[id];
        if (other && !other->is_unwanted) {
            other->may_be_killed = true;
            link_ensure(other);
            atomic_store_explicit(&home->has_new_failure, true, memory_order_relaxed);
        }
    }
}

/* ---- Which operations are doomed ---- */

static int error_of(const peer *other)
{
    return other && other->error ? other->error : device_error();
}

/* One that has finalized, or is of another job, may just have ended: others can still send. */
static bool may_have_ended_well(const peer *other)
{
    if (other && other->id >= MPIR_Process.size)
        return !other->may_be_killed;
    return !device_error() && other && rank_has_left(other->id);
}

OUT_OF_LINE int failure_of_rank(const MPID_Comm *comm, int rank)
{
    peer *const *peers = endpoint_of(comm)->peers;
    if (rank != MPID_ANY_SOURCE)
        return error_of(peers[comm->peers[rank]]);
    int error = MPID_SUCCESS, lost = 0;
    for (rank = 0; rank < comm->remote_size; rank++) {
        const peer *other = peers[comm->peers[rank]];
        if (!error_of(other))
            continue;
        error = error_of(other);
        if (!may_have_ended_well(other))
            return error;
        lost++;
    }
    return lost == comm->remote_size ? error : MPID_SUCCESS;
}

static void end_if_doomed(transfer *part, void *home)
{
    if (part->stage == STAGE_POSTED) {
        const int error = failure_of_rank(request_of(part)->comm, part->rank);
        if (error) {
            match_remove_receive(home, part);
            transfer_fail(part, error);
        }
        return;
    }
    /* A receive that only waits for its CTS to leave has all its bytes. */
    if (!part->peer->error || (part->stage == STAGE_LENT && part->kind == KIND_RECEIVE))
        return;
    status_of(part)->error = part->peer->error;
    if (part->stage != STAGE_LENT)
        transfer_finish(part);
}

OUT_OF_LINE void failure_settle(endpoint *home)
{
    atomic_exchange(&home->has_new_failure, false); /* acquires the device's error */
    home->has_failed_peer = true;
    for (int id = 0; id < home->peer_count; id++) {
        peer *other = home->peers[id];
        if (other && device_error())
            peer_fail(other, device_error());
        if (other && other->error && other->route == ROUTE_SHM && other->link)
            shm_close(other->link);
    }
    transfers_visit(home, end_if_doomed, home);
    for (int id = 0; id < home->peer_count; id++) {
        peer *other = home->peers[id];
        if (other && other->error) {
            outbox_close(other);
            credit_revoke(other);
            other->filling = NULL;
            other->storing = NULL;
        }
    }
}
