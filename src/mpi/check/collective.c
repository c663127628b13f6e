/* Works out what a collective sends and receives on this rank, for its claims and its agreement. */
#include "mpi/check/collective.h"

#include <stdio.h>

#include "mpi/check/operation.h"
#include "mpi/op/op.h"
#include "mpi/topo/topology.h"
#include "util/hash.h"

/* Which ranks have a buffer, and for which ranks it has a block each. */
typedef enum Who { NOBODY, ALL, ROOT, LEAVES } Who;
typedef enum Shape { ONE_BLOCK, FOR_PEERS, FOR_NEIGHBOURS } Shape;

static const struct {
    Who sends, receives;
    Shape out, in;
    bool is_in_place_on_all; /* or on none */
} PATTERNS[] = {
    [MPIR_PATTERN_BARRIER] = {NOBODY, NOBODY, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_BCAST] = {ROOT, LEAVES, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_GATHER] = {LEAVES, ROOT, ONE_BLOCK, FOR_PEERS, false},
    [MPIR_PATTERN_SCATTER] = {ROOT, LEAVES, FOR_PEERS, ONE_BLOCK, false},
    [MPIR_PATTERN_ALLGATHER] = {ALL, ALL, ONE_BLOCK, FOR_PEERS, true},
    [MPIR_PATTERN_ALLTOALL] = {ALL, ALL, FOR_PEERS, FOR_PEERS, true},
    [MPIR_PATTERN_REDUCE] = {LEAVES, ROOT, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_ALLREDUCE] = {ALL, ALL, ONE_BLOCK, ONE_BLOCK, true},
    [MPIR_PATTERN_REDUCE_SCATTER] = {ALL, ALL, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_SCAN] = {ALL, ALL, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_EXSCAN] = {ALL, ALL, ONE_BLOCK, ONE_BLOCK, false},
    [MPIR_PATTERN_NEIGHBOR_ALLGATHER] = {ALL, ALL, ONE_BLOCK, FOR_NEIGHBOURS, false},
    [MPIR_PATTERN_NEIGHBOR_ALLTOALL] = {ALL, ALL, FOR_NEIGHBOURS, FOR_NEIGHBOURS, false},
};

static const Signature NO_VALUES;

/* One of the call's two buffers, as far as it is significant on this rank. */
typedef struct Buffer {
    const Blocks *blocks; /* NULL if it is not, or is MPI_IN_PLACE */
    Shape shape;
    int count; /* of blocks */
} Buffer;

static bool includes(Who who, const MPIR_Comm *comm, int root)
{
    return who == ALL || (who == ROOT && MPIR_Is_root(comm, root)) ||
           (who == LEAVES && MPIR_Is_leaf(comm, root));
}

static Buffer buffer_of(const Blocks *blocks, bool is_significant, Shape shape,
                        const MPIR_Comm *comm, int neighbours)
{
    if (!is_significant || blocks->base == MPI_IN_PLACE)
        return (Buffer){0};
    const int count = shape == FOR_PEERS ? MPIR_Comm_peers(comm) : neighbours;
    return (Buffer){blocks, shape, shape == ONE_BLOCK ? 1 : count};
}

static Signature signature_for(const Buffer *buffer, int index)
{
    if (!buffer->blocks)
        return NO_VALUES;
    index = buffer->shape == ONE_BLOCK ? 0 : index;
    return signature_of(block_count(buffer->blocks, index), block_type(buffer->blocks, index));
}

/* `neighbours` is NULL unless it is a neighbourhood collective. */
static void claim(MPIR_Check *operation, const char *name, const Buffer *buffer, bool writes,
                  const Neighbours *neighbours)
{
    Spans *spans = &operation_claim(operation, name, writes)->spans;
    bool has_any_neighbour = !neighbours;
    for (int i = 0; neighbours && i < neighbours->count; i++)
        has_any_neighbour |= neighbours->ranks[i] != MPI_PROC_NULL;
    for (int i = 0; i < buffer->count && has_any_neighbour; i++)
        if (buffer->shape != FOR_NEIGHBOURS || neighbours->ranks[i] != MPI_PROC_NULL)
            spans_add(spans, (uintptr_t)block_address(buffer->blocks, i),
                      block_count(buffer->blocks, i), block_type(buffer->blocks, i));
}

/* ---- Terms ---- */

/* Two ranks' functions cannot be compared: they may be in different programs. */
static const char *name_of_op(const MPIR_Op *op)
{
    if (op->operation != MPIR_OP_USER)
        return op->name;
    return op->commutative ? "a commutative user operation" : "a noncommutative user operation";
}

/* Restates it as a reduction of all the blocks, of which this rank gets its own. */
static void restate_reduce_scatter(MPIR_Collective *call, const MPIR_Comm *comm, Terms *terms)
{
    MPI_Count sum = 0;
    phrase counts = phrase_of("the recvcounts");
    for (int rank = 0; rank < MPIR_Comm_members(comm); rank++) {
        const MPI_Count count = block_count(&call->in, rank);
        sum += count;
        if (MPIR_Comm_is_inter(comm) || call->in.kind == BLOCKS_EVEN)
            continue;
        terms->digest = hash_number(terms->digest, (uint64_t)count);
        if (rank <= 4)
            counts = rank < 4 ? phrase_of("%s %lld", counts.text, (long long)count)
                              : phrase_of("%s ...", counts.text);
    }
    if (terms->digest)
        snprintf(terms->detail, sizeof terms->detail, "%.60s", counts.text);
    const MPI_Count own = block_count(&call->in, comm->device.rank);
    call->in =
        blocks_even(call->in.base, call->out.base == MPI_IN_PLACE ? sum : own, call->in.type);
    call->out = blocks_even(call->out.base, sum, call->in.type);
}

/* Where all blocks have one signature, a rank's own two buffers must have it too. */
static Signature common_signature(const MPIR_Check *operation, const MPIR_Collective *call,
                                  const Buffer *out, const Buffer *in)
{
    const Signature sent = signature_for(out, 0);
    if (!in->blocks || (call->op && out->blocks))
        return sent;
    const Signature expected = signature_for(in, 0);
    if (!out->blocks || signatures_match(&sent, &expected) || !is_checked(TOPIC_COLLECTIVES))
        return expected;
    Report report;
    report_begin(&report, "what a collective sends and receives differs in type signature");
    report_call(&report, operation->call, ", which sends %s but expects %s from each rank",
                phrase_of_signature(&sent).text, phrase_of_signature(&expected).text);
    report_end(&report, TOPIC_COLLECTIVES);
}

/* ---- Pairs of ranks ---- */

/* As in topo/neighbor.c, the two blocks of a grid's dimension arrive swapped. */
static void pair_neighbours(Agreement *agreement, const Topology *topology, const Buffer *out,
                            const Buffer *in)
{
    for (int i = 0; i < topology->destinations.count; i++) {
        const Signature sent = signature_for(out, i);
        if (topology->destinations.ranks[i] != MPI_PROC_NULL)
            agreement_send(agreement, topology->destinations.ranks[i], &sent);
    }
    for (int i = 0; i < topology->sources.count; i++) {
        const int block = topology->kind == MPI_CART ? i ^ 1 : i;
        const Signature expected = signature_for(in, block);
        if (topology->sources.ranks[block] != MPI_PROC_NULL)
            agreement_expect(agreement, topology->sources.ranks[block], &expected);
    }
}

/* What this rank sends to that one. In place, it is what the receive buffer has. */
static Signature signature_sent(const MPIR_Collective *call, const MPIR_Comm *comm,
                                const Buffer *out, const Buffer *in, int rank)
{
    if (out->blocks || call->out.base != MPI_IN_PLACE)
        return signature_for(out, rank);
    return signature_for(in, call->pattern == MPIR_PATTERN_ALLTOALL ? rank : comm->device.rank);
}

static void pair_peers(Agreement *agreement, const MPIR_Collective *call, const MPIR_Comm *comm,
                       const Buffer *out, const Buffer *in)
{
    const bool is_inter = MPIR_Comm_is_inter(comm);
    const Who senders = PATTERNS[call->pattern].sends, receivers = PATTERNS[call->pattern].receives;
    const bool sends = includes(senders, comm, call->root);
    const bool receives = includes(receivers, comm, call->root);
    for (int rank = 0; rank < MPIR_Comm_peers(comm); rank++) {
        if (!is_inter && rank == comm->device.rank && !(out->blocks && in->blocks))
            continue;
        const bool sends_there = sends && (receivers != ROOT || rank == call->root);
        const bool hears_from_there = receives && (senders != ROOT || rank == call->root);
        const Signature sent = sends_there ? signature_sent(call, comm, out, in, rank) : NO_VALUES;
        const bool is_scattered = call->pattern == MPIR_PATTERN_REDUCE_SCATTER;
        const Signature expected =
            hears_from_there ? signature_for(is_scattered ? out : in, rank) : NO_VALUES;
        if (sends_there || is_inter)
            agreement_send(agreement, rank, &sent);
        if (hears_from_there || is_inter)
            agreement_expect(agreement, rank, &expected);
    }
}

/* ---- The calls ---- */

static void claim_both(MPIR_Check *operation, const MPIR_Collective *call, const Buffer *out,
                       const Buffer *in, const Topology *topology)
{
    const bool is_bcast = call->pattern == MPIR_PATTERN_BCAST;
    claim(operation, is_bcast ? "buffer" : "sendbuf", out, false,
          topology ? &topology->destinations : NULL);
    claim(operation, is_bcast ? "buffer" : "recvbuf", in, true,
          topology ? &topology->sources : NULL);
    if (!operation->is_persistent)
        operation_hold(operation);
}

static bool receives_here(const MPIR_Collective *call, const MPIR_Comm *comm)
{
    if (call->pattern == MPIR_PATTERN_BCAST && MPIR_Is_root(comm, call->root))
        return false;
    if (call->pattern == MPIR_PATTERN_EXSCAN && comm->device.rank == 0)
        return call->out.base == MPI_IN_PLACE;
    return includes(PATTERNS[call->pattern].receives, comm, call->root);
}

void MPIR_Check_collective(MPIR_Check *operation, MPIR_Collective call, MPIR_Comm *comm,
                           const MPIR_Form *form)
{
    const bool has_neighbours = PATTERNS[call.pattern].in == FOR_NEIGHBOURS;
    if (has_neighbours && !comm->topology)
        return; /* the call is about to fail */
    Terms terms = {.call = form->call, .root = call.root};
    if (call.op)
        snprintf(terms.op, sizeof terms.op, "%s", name_of_op(call.op));
    if (call.pattern == MPIR_PATTERN_REDUCE_SCATTER)
        restate_reduce_scatter(&call, comm, &terms);
    if (PATTERNS[call.pattern].is_in_place_on_all)
        snprintf(terms.detail, sizeof terms.detail, "%s",
                 call.out.base == MPI_IN_PLACE ? "MPI_IN_PLACE" : "a sendbuf");

    const Buffer out = buffer_of(&call.out, includes(PATTERNS[call.pattern].sends, comm, call.root),
                                 PATTERNS[call.pattern].out, comm, MPIR_Comm_outdegree(comm));
    const Buffer in = buffer_of(&call.in, receives_here(&call, comm), PATTERNS[call.pattern].in,
                                comm, MPIR_Comm_indegree(comm));
    const bool is_by_pairs = has_neighbours || MPIR_Comm_is_inter(comm) ||
                             call.out.kind != BLOCKS_EVEN || call.in.kind != BLOCKS_EVEN;
    if (!is_by_pairs)
        terms.block = common_signature(operation, &call, &out, &in);

    operation->agreement = agreement_begin(comm, form->kind, &terms);
    if (has_neighbours)
        pair_neighbours(operation->agreement, comm->topology, &out, &in);
    else if (is_by_pairs)
        pair_peers(operation->agreement, &call, comm, &out, &in);
    agreement_submit(operation->agreement);

    operation->is_persistent = form->kind == MPIR_PERSISTENT;
    claim_both(operation, &call, &out, &in, has_neighbours ? comm->topology : NULL);
}

void collective_agree(MPIR_Check *operation, MPIR_Comm *comm, int form, const Terms *terms)
{
    operation->agreement = agreement_begin(comm, form, terms);
    for (int rank = 0; MPIR_Comm_is_inter(comm) && rank < MPIR_Comm_peers(comm); rank++) {
        agreement_send(operation->agreement, rank, &NO_VALUES);
        agreement_expect(operation->agreement, rank, &NO_VALUES);
    }
    agreement_submit(operation->agreement);
}

void MPIR_Check_together(MPIR_Check *operation, MPIR_Comm *comm, MPIR_Coll_call call, int root,
                         bool is_nonblocking)
{
    collective_agree(operation, comm, is_nonblocking ? MPIR_NONBLOCKING : MPIR_BLOCKING,
                     &(Terms){.call = call, .root = root});
}
