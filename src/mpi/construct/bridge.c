/* Joining two groups into an intercommunicator, through a link between their leaders.
 *
 *     members <--collectives--> leader <--link--> leader <--collectives--> members
 *
 * The groups swap their members' names. If those are of several jobs they swap sites and then
 * addresses too, and wait until everybody has added everybody. A failure on any process reaches
 * all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/comm.h"
#include "include/mpid.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/errhan/errhan.h"
#include "util/list.h"

enum { LARGEST_PARCEL = 1 << 30, CAUSE_SIZE = 400 };

typedef struct bridge {
    MPIR_Comm *comm;
    int leader;
    MPIR_Link *link; /* NULL if the leader does not know whom to talk to */
} bridge;

/* Bytes that their holder frees. */
typedef struct parcel {
    char *bytes;
    uint64_t size;
} parcel;

typedef struct roster {
    uint64_t context; /* the smaller of the two groups' proposals wins */
    MPID_Name names[];
} roster;

static int garbled(void)
{
    return MPIR_Error(MPI_ERR_OTHER, "the other group's leader sent something else than expected");
}

static int make_room(parcel *p)
{
    if (p->size > LARGEST_PARCEL)
        return garbled();
    p->bytes = calloc(p->size + 1, 1);
    return p->bytes ? MPI_SUCCESS : MPIR_No_memory("the description of a group");
}

static int swap_between_leaders(MPIR_Link *link, parcel ours, parcel *theirs)
{
    TRY(link->exchange(link, &ours.size, sizeof ours.size, &theirs->size, sizeof theirs->size));
    TRY(make_room(theirs));
    return link->exchange(link, ours.bytes, ours.size, theirs->bytes, theirs->size);
}

/* Every member gets the other leader's parcel, which it frees even after a failure. */
static int swap(const bridge *b, parcel ours, parcel *theirs)
{
    const bool leads = b->comm->device.rank == b->leader;
    const int error = leads ? swap_between_leaders(b->link, ours, theirs) : MPI_SUCCESS;
    const int shared = MPIR_Comm_share_error(error, b->leader, b->comm);
    if (error || shared)
        return error ? error : shared;
    TRY(MPIR_Coll_bcast(&theirs->size, sizeof theirs->size, b->leader, b->comm));
    if (!leads)
        TRY(make_room(theirs));
    return MPIR_Coll_bcast(theirs->bytes, theirs->size, b->leader, b->comm);
}

static int error_of_other_group(int device_class, const char *cause)
{
    return MPIR_Error(device_class == MPID_ERR_PROC_ABORTED ? MPI_ERR_PROC_ABORTED : MPI_ERR_OTHER,
                      "the other group failed: %s", cause);
}

/* The leaders tell each other how their groups have fared. Returns the other group's error. */
static int swap_outcomes(MPIR_Link *link, int error)
{
    struct {
        int device_class;
        char cause[CAUSE_SIZE];
    } ours = {0}, theirs;
    if (error) {
        char cause[MPI_MAX_ERROR_STRING];
        MPIR_Describe(error, cause);
        snprintf(ours.cause, sizeof ours.cause, "%.*s", CAUSE_SIZE - 1, cause);
        ours.device_class = MPIR_Class_to_device(MPIR_Class_of(error));
    }
    TRY(link->exchange(link, &ours, sizeof ours, &theirs, sizeof theirs));
    theirs.cause[CAUSE_SIZE - 1] = '\0';
    return theirs.device_class ? error_of_other_group(theirs.device_class, theirs.cause)
                               : MPI_SUCCESS;
}

/* Waits for every process of both groups, and fails if any of them passes an error or is dead. */
static int agree(const bridge *b, int error)
{
    error = MPIR_Coll_agree(b->comm, error);
    const bool is_linked = b->comm->device.rank == b->leader && b->link;
    const int their_error = is_linked ? swap_outcomes(b->link, error) : MPI_SUCCESS;
    return error ? error : MPIR_Comm_share_error(their_error, b->leader, b->comm);
}

/* ---- Addresses ---- */

/* Gathers each member's address size, and then the addresses, into one parcel. */
static int gather_addresses(MPIR_Comm *comm, const void *address, MPI_Count size, parcel *all)
{
    const size_t sizes_bytes = comm->group->size * sizeof size;
    MPI_Count total = size;
    TRY(MPIR_Coll_allreduce(&total, 1, MPI_SUM, comm));
    all->size = sizes_bytes + total;
    TRY(make_room(all));
    TRY(MPIR_Coll_allgather(&size, sizeof size, all->bytes, comm));
    return MPIR_Coll_allgatherv(address, size, all->bytes + sizes_bytes, (MPI_Count *)all->bytes,
                                comm);
}

/* Even a known peer is added: it may have ended its device and started it again. */
static int add_peers(parcel addresses, int count)
{
    const MPI_Count *sizes = (const MPI_Count *)addresses.bytes;
    size_t at = count * sizeof *sizes;
    for (int rank = 0; rank < count; at += sizes[rank++]) {
        if (at > addresses.size || (uint64_t)sizes[rank] > addresses.size - at)
            return garbled();
        int peer;
        TRY(MPID_Peer_add(addresses.bytes + at, sizes[rank], &peer));
    }
    return MPI_SUCCESS;
}

/* The address that suits the other group: no network is opened for those that need none. */
static int make_address(const bridge *b, int count, void **address, size_t *size)
{
    const MPID_Site own = MPID_Own_site();
    parcel ours = {.size = b->comm->group->size * sizeof own}, theirs = {0};
    int error = make_room(&ours);
    if (!error)
        error = MPIR_Coll_allgather(&own, sizeof own, ours.bytes, b->comm);
    if (!error)
        error = swap(b, ours, &theirs);
    if (!error)
        error = agree(b, theirs.size == count * sizeof own
                             ? MPID_Address_for((MPID_Site *)theirs.bytes, count, address, size)
                             : garbled());
    free(ours.bytes);
    free(theirs.bytes);
    return error;
}

static int introduce(const bridge *b, int count)
{
    void *address = NULL;
    size_t size = 0;
    parcel ours = {0}, theirs = {0};
    int error = make_address(b, count, &address, &size);
    if (!error)
        error = gather_addresses(b->comm, address, (MPI_Count)size, &ours);
    if (!error)
        error = swap(b, ours, &theirs);
    if (!error)
        error = agree(b, add_peers(theirs, count));
    free(address);
    free(ours.bytes);
    free(theirs.bytes);
    return error;
}

/* ---- Rosters ---- */

static int write_roster(MPIR_Comm *comm, parcel *result)
{
    uint64_t context = MPID_Context_new();
    TRY(MPIR_Coll_bcast(&context, sizeof context, 0, comm));
    result->size = sizeof(roster) + comm->group->size * sizeof(MPID_Name);
    roster *ours = calloc(1, result->size);
    if (!ours)
        return MPIR_No_memory("the description of a group");
    result->bytes = (char *)ours;
    ours->context = context;
    for (int rank = 0; rank < comm->group->size; rank++)
        ours->names[rank] = MPID_Peer_name(comm->group->peers[rank]);
    return MPI_SUCCESS;
}

static bool is_all_of_job(uint64_t job, const roster *members, int count)
{
    for (int rank = 0; rank < count; rank++)
        if (members->names[rank].job != job)
            return false;
    return true;
}

static int fill_remote_group(MPIR_Group *group, MPIR_Group *local, const roster *members, int count)
{
    for (int rank = 0; rank < count; rank++) {
        const int peer = MPID_Peer_find(members->names[rank]);
        if (peer < 0)
            return garbled();
        MPIR_Group_add(group, peer);
    }
    int common;
    TRY(MPIR_Group_count_common(group, local, &common));
    if (common > 0)
        return MPIR_Error(MPI_ERR_COMM, "the two groups have %d processes in common", common);
    return MPI_SUCCESS;
}

static int join(const bridge *b, const roster *ours, parcel received, MPIR_Comm **intercomm)
{
    if (received.size < sizeof(roster) + sizeof(MPID_Name))
        return garbled();
    const roster *theirs = (const roster *)received.bytes;
    const int count = (int)((received.size - sizeof(roster)) / sizeof(MPID_Name));
    MPIR_Group *local = b->comm->group;
    const uint64_t job = ours->names[0].job;
    if (!is_all_of_job(job, ours, local->size) || !is_all_of_job(job, theirs, count))
        TRY(introduce(b, count));

    MPIR_Group *remote = MPIR_Group_new(count, local->session);
    int error =
        remote ? fill_remote_group(remote, local, theirs, count) : MPIR_No_memory("a group");
    const uint64_t context = ours->context < theirs->context ? ours->context : theirs->context;
    if (!error)
        error = MPIR_Comm_new(context, local, remote, b->comm->object.errhandler, intercomm);
    MPIR_Release(remote);
    return error;
}

int MPIR_Comm_bridge(MPIR_Comm *comm, int leader, MPIR_Link *link, MPIR_Comm **intercomm)
{
    const bridge b = {comm, leader, link};
    parcel ours = {0}, theirs = {0};
    int error = agree(&b, MPI_SUCCESS);
    if (!error)
        error = write_roster(comm, &ours);
    if (!error)
        error = swap(&b, ours, &theirs);
    if (!error)
        error = join(&b, (const roster *)ours.bytes, theirs, intercomm);
    free(ours.bytes);
    free(theirs.bytes);
    return error;
}

/* ---- Leaders that can already send each other messages ---- */

/* Such a link ends with a message of one byte, which no step sends: the device's class of the
 * leader's error. It stands for the closing of a socket, and tells a leader that still waits. */
typedef struct message_link {
    MPIR_Link link;
    MPID_Comm *channel;
    int partner, tag;
    bool is_closed;
} message_link;

static int exchange_messages(MPIR_Link *link, const void *out, size_t out_bytes, void *in,
                             size_t in_bytes)
{
    message_link *way = CONTAINER_OF(link, message_link, link);
    MPID_Request send;
    MPID_Status status;
    MPID_Isend(&(MPID_Data){(void *)out, out_bytes, NULL}, way->partner, way->tag, way->channel,
               MPID_SEND_STANDARD, &send);
    const int receive_error =
        MPID_Recv(&(MPID_Data){in, in_bytes, NULL}, way->partner, way->tag, way->channel, &status);
    TRY(MPID_Wait(&send));
    TRY(receive_error);
    way->is_closed = status.bytes == 1;
    if (status.bytes == in_bytes)
        return MPI_SUCCESS;
    return way->is_closed ? error_of_other_group(*(unsigned char *)in, "it has left the call")
                          : garbled();
}

static void close_link(message_link *way, int error)
{
    const unsigned char ours = error ? MPIR_Class_to_device(MPIR_Class_of(error)) : MPID_SUCCESS;
    unsigned char theirs;
    if (!way->is_closed)
        (void)exchange_messages(&way->link, &ours, sizeof ours, &theirs, sizeof theirs);
}

int MPIR_Comm_bridge_by_messages(MPIR_Comm *comm, int leader, MPID_Comm *channel, int partner,
                                 int tag, MPIR_Comm **intercomm)
{
    message_link way = {{exchange_messages}, channel, partner, tag, false};
    const int error = MPIR_Comm_bridge(comm, leader, &way.link, intercomm);
    if (comm->device.rank == leader)
        close_link(&way, error);
    return error ? error : MPIR_Comm_place(intercomm);
}

static int check_partner(const MPIR_Comm *peer_comm, int partner, int tag)
{
    if (partner < 0 || partner >= MPIR_Comm_peers(peer_comm))
        return MPIR_Bad_rank(MPI_ERR_RANK, "remote_leader", partner, MPIR_Comm_peers(peer_comm));
    if (peer_comm->device.peers[partner] == MPIR_Process.rank)
        return MPIR_Bad_value(MPI_ERR_RANK, "remote_leader", -1, partner,
                              "that is the local leader itself");
    if (tag < 0)
        return MPIR_Bad_value(MPI_ERR_TAG, "tag", -1, tag, "must not be negative");
    return MPI_SUCCESS;
}

int MPIR_Intercomm_create(MPIR_Comm *comm, int leader, MPIR_Comm *peer_comm, int partner, int tag,
                          MPIR_Comm **intercomm)
{
    if (leader < 0 || leader >= comm->group->size)
        return MPIR_Bad_rank(MPI_ERR_RANK, "local_leader", leader, comm->group->size);
    int error = peer_comm ? check_partner(peer_comm, partner, tag) : MPI_SUCCESS;
    if (error) /* the other members are in the bridge's first step */
        return agree(&(bridge){comm, leader, NULL}, error);
    /* In a context of their own, the leaders' messages cannot meet the program's receives. Other
     * ranks have no peer_comm, and never use the channel. */
    const MPID_Comm *peers = peer_comm ? &peer_comm->device : &comm->device;
    MPID_Comm channel;
    MPID_Comm_init(&channel, peers->context + MPIR_CONTEXT_CONSTRUCTION, peers->rank,
                   peers->remote_size, peers->peers);
    error = MPIR_Comm_bridge_by_messages(comm, leader, &channel, partner, tag, intercomm);
    MPID_Comm_destroy(&channel);
    return error ? error : MPIR_Comm_give(intercomm, NULL);
}
