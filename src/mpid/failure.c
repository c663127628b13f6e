#include "mpid/failure.h"

#include "mpid/credit.h"
#include "mpid/outbox.h"
#include "mpid/pull.h"
#include "mpid/receive.h"
#include "mpid/request.h"
#include "mpid/send.h"

bool failure_has_happened, failure_is_pending;
int failure_of_device;

void failure_note(peer *other, int error)
{
    if (other->error)
        return;
    other->error = error;
    other->small_bound = 0;
    failure_has_happened = failure_is_pending = true;
}

OUT_OF_LINE void failure_note_all(int error)
{
    if (!failure_of_device)
        failure_of_device = error;
    failure_has_happened = failure_is_pending = true;
    for (int id = 0; id < peer_count; id++)
        if (peer_table[id])
            failure_note(peer_table[id], error);
}

static int error_of(int id)
{
    return peer_table[id] && peer_table[id]->error ? peer_table[id]->error : failure_of_device;
}

/* A channel learns of a peer's death only through a link. */
static void link_to(peer *other)
{
    const int error = other ? peer_connect(other) : MPID_SUCCESS;
    if (error != MPID_SUCCESS)
        failure_note(other, error);
}

/* A receive from any source of another job fails once all are lost. The links are all made now,
 * since those ranks will end together, and UCX copes badly with one that ends while we connect. */
OUT_OF_LINE void failure_watch(const MPID_Comm *comm, int source)
{
    static uint64_t watched_context;
    if (source >= 0)
        link_to(peer_get(comm->peers[source]));
    if (source != MPID_ANY_SOURCE || comm->context == watched_context)
        return;
    for (int rank = 0; rank < comm->remote_size && comm->peers[rank] >= MPIR_Process.size; rank++) {
        link_to(peer_table[comm->peers[rank]]);
        watched_context = comm->context;
    }
}

/* We do not know which peers are of those jobs, so each one's end is taken for a failure. */
void failure_note_spawned_jobs(void)
{
    for (int id = MPIR_Process.size; id < peer_count; id++) {
        peer *other = peer_table[id];
        if (other && !other->is_unwanted) {
            other->may_be_killed = true;
            link_to(other);
            failure_is_pending = true;
        }
    }
}

/* One that has finalized, or is of another job, may just have ended: others can still send. */
static bool may_have_ended_well(int id)
{
    if (id >= MPIR_Process.size)
        return !peer_table[id]->may_be_killed;
    return !failure_of_device && peer_table[id]->has_left;
}

OUT_OF_LINE int failure_of_rank(const MPID_Comm *comm, int rank)
{
    if (rank != MPID_ANY_SOURCE)
        return error_of(comm->peers[rank]);
    int error = MPID_SUCCESS, lost = 0;
    for (rank = 0; rank < comm->remote_size; rank++) {
        const int id = comm->peers[rank];
        if (error_of(id) && !may_have_ended_well(id))
            return error_of(id);
        error = error_of(id) ? error_of(id) : error;
        lost += error_of(id) != MPID_SUCCESS;
    }
    return lost == comm->remote_size ? error : MPID_SUCCESS;
}

static void fail_transfers(MPID_Link *list)
{
    LIST_FOR_EACH (link, list) {
        MPID_Request *request = request_of(link);
        const int error = error_of(request->peer);
        if (error && request->stage != STAGE_LENT)
            request_finish(request);
        /* A receive that only waits for its answer to leave has all its bytes. */
        else if (!error || request->kind == KIND_RECEIVE)
            continue;
        request->status.error = error;
    }
}

static void fail_posted_receives(void)
{
    LIST_FOR_EACH (link, &posted_receives) {
        MPID_Request *request = request_of(link);
        const int error = failure_of_rank(request->comm, request->rank);
        if (error) {
            match_remove_receive(request);
            request_fail(request, error);
        }
    }
}

OUT_OF_LINE void failure_settle(void)
{
    failure_is_pending = false;
    fail_transfers(&lent_requests);
    for (int id = 0; id < peer_count; id++) {
        peer *other = peer_table[id];
        if (other && other->error) {
            fail_transfers(&other->sends);
            fail_transfers(&other->pushes);
            outbox_clear(other);
            credit_revoke(other);
            if (other->traits->sever)
                other->traits->sever(other->link);
            other->filling = NULL;
            other->storing = NULL;
        }
    }
    fail_transfers(&awaiting_sends);
    fail_transfers(&receiving);
    fail_transfers(&pullable);
    fail_posted_receives();
}
