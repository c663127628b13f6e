/* Partitioned communication.
 *
 * The sender gathers its partitions into chunks, and sends each chunk as soon as all of its
 * partitions are ready. At init it tells the receiver, under the program's tag, how long the chunks
 * are and which private context and tags they have. The receiver may divide the buffer differently.
 */
#include <stdlib.h>

#include "generated/pt2pt.h"
#include "include/mpid.h"
#include "mpi/comm/registration.h"
#include "mpi/pt2pt/transfer.h"
#include "util/list.h"

/* Each send takes MOST_CHUNKS tags of a context, which SENDS_A_CONTEXT sends share. */
enum { MOST_CHUNKS = 64, SENDS_A_CONTEXT = 1024 };

/* What the sender tells the receiver at init. Chunk i has the tag first_tag - i. */
typedef struct plan {
    uint64_t bytes, chunk_bytes, context;
    int first_tag, chunk_count;
} plan;

typedef struct chunk {
    MPID_Request device;
    struct partitioned *whole;
    int unready; /* at the sender */
    bool has_arrived;
} chunk;

typedef struct partitioned {
    MPIR_Object object; /* the request has a reference, and so has `planning` while under way */
    MPIR_Request *request;
    MPIR_Comm *comm;
    MPID_Comm plan_comm, chunk_comm; /* copies of the communicator's, with other contexts */
    MPIR_Registration *registration;
    MPID_Data data;
    int rank, tag, partitions, partitions_a_chunk, unfinished;
    bool is_sender, has_plan;
    plan plan;
    int plan_error; /* at the receiver: why it cannot follow the plan */
    MPID_Request planning;
    char *staging;   /* where chunks that cut through the receiver's elements arrive */
    chunk *chunks;   /* NULL until the plan is known */
    bool is_ready[]; /* by partition, at the sender */
} partitioned;

static size_t chunk_offset(const partitioned *whole, int index)
{
    return size_min(index * whole->plan.chunk_bytes,
                    size_min(whole->plan.bytes, whole->data.bytes));
}

static MPID_Data chunk_data(const partitioned *whole, int index)
{
    const size_t offset = chunk_offset(whole, index);
    const size_t bytes = chunk_offset(whole, index + 1) - offset;
    if (whole->staging)
        return (MPID_Data){whole->staging + offset, bytes, NULL};
    const MPIR_Datatype *type = whole->request->datatype;
    const MPI_Aint skipped = type ? (MPI_Aint)offset / type->size * type->extent : (MPI_Aint)offset;
    return MPID_Data_at(&whole->data, skipped, bytes);
}

static void on_chunk_done(MPID_Request *device)
{
    chunk *part = CONTAINER_OF(device, chunk, device);
    partitioned *whole = part->whole;
    MPID_Status *status = &whole->request->device.status;
    const size_t offset = chunk_offset(whole, (int)(part - whole->chunks));
    const int unpacked = whole->staging ? MPID_Unpack(&whole->data, offset, whole->staging + offset,
                                                      device->status.bytes)
                                        : MPI_SUCCESS;
    part->has_arrived = true;
    status->bytes += device->status.bytes;
    if (status->error == MPI_SUCCESS)
        status->error = unpacked ? unpacked : device->status.error;
    if (--whole->unfinished == 0)
        MPID_Request_complete(&whole->request->device);
}

static void start_chunk(partitioned *whole, int index)
{
    MPID_Request *device = &whole->chunks[index].device;
    MPID_Start(device);
    MPID_Request_notify_parallel(device, on_chunk_done);
}

/* Chunks are persistent requests, so that they use the registration. */
static void prepare_chunk(partitioned *whole, int index)
{
    MPID_Request *device = &whole->chunks[index].device;
    const MPID_Data data = chunk_data(whole, index);
    const int tag = whole->plan.first_tag - index;
    whole->chunks[index].whole = whole;
    if (whole->is_sender)
        MPID_Send_init(&data, whole->rank, tag, &whole->chunk_comm, MPID_SEND_STANDARD, device);
    else
        MPID_Recv_init(&data, whole->rank, tag, &whole->chunk_comm, device);
}

/* Needs the whole lock, which starting them later does not. */
static int make_chunks(partitioned *whole)
{
    if (whole->plan.chunk_count == 0)
        return MPI_SUCCESS;
    whole->chunks = calloc((size_t)whole->plan.chunk_count, sizeof *whole->chunks);
    if (!whole->chunks)
        return MPIR_No_memory("a partitioned request");
    whole->chunk_comm = whole->plan_comm;
    whole->chunk_comm.context = whole->plan.context;
    for (int i = 0; i < whole->plan.chunk_count; i++)
        prepare_chunk(whole, i);
    return MPI_SUCCESS;
}

static int make_staging(partitioned *whole)
{
    const MPIR_Datatype *type = whole->request->datatype;
    if (!type || whole->plan.chunk_bytes % type->size == 0)
        return MPI_SUCCESS;
    whole->staging = malloc(whole->data.bytes);
    return whole->staging ? MPI_SUCCESS : MPIR_No_memory("a copy of a partitioned message");
}

static int prepare_to_receive(partitioned *whole)
{
    TRY(whole->planning.status.error);
    TRY(make_staging(whole));
    return make_chunks(whole);
}

static void start_receiving(partitioned *whole)
{
    MPID_Request *device = &whole->request->device;
    device->status.error = whole->plan_error;
    whole->unfinished = device->status.error == MPI_SUCCESS ? whole->plan.chunk_count : 0;
    if (whole->unfinished == 0)
        MPID_Request_complete(device);
    for (int i = 0, count = whole->unfinished; i < count; i++)
        start_chunk(whole, i);
}

static void on_planned(MPID_Request *planning)
{
    partitioned *whole = CONTAINER_OF(planning, partitioned, planning);
    whole->has_plan = true;
    if (!whole->is_sender && whole->request) {
        whole->plan_error = prepare_to_receive(whole);
        if (whole->request->active)
            start_receiving(whole);
    }
    MPIR_Release(whole);
}

/* A program that makes and frees requests without any progress must not pile them up. */
static void follow_planning(partitioned *whole)
{
    MPIR_Retain(whole);
    if (whole->planning.done)
        on_planned(&whole->planning);
    else
        MPID_Request_notify(&whole->planning, on_planned);
}

static void start_sending(partitioned *whole)
{
    for (int i = 0; i < whole->partitions; i++) {
        whole->is_ready[i] = false;
        whole->chunks[i / whole->partitions_a_chunk].unready++;
    }
    whole->unfinished = whole->plan.chunk_count;
    if (whole->unfinished == 0)
        MPID_Request_complete(&whole->request->device);
}

static int start(MPIR_Request *request)
{
    partitioned *whole = request->state;
    MPID_Request_begin_on(&request->device, &whole->comm->device);
    if (whole->is_sender) {
        start_sending(whole);
        return MPI_SUCCESS;
    }
    for (int i = 0; whole->chunks && i < whole->plan.chunk_count; i++)
        whole->chunks[i].has_arrived = false;
    request->device.status.source = whole->rank;
    request->device.status.tag = whole->rank == MPID_PROC_NULL ? MPID_ANY_TAG : whole->tag;
    if (whole->has_plan)
        start_receiving(whole);
    return MPI_SUCCESS;
}

/* The plan stays under way if it has not come, or a later request would take it for its own. */
static void let_go(MPIR_Request *request)
{
    partitioned *whole = request->state;
    if (!whole)
        return;
    MPIR_Release(whole->registration);
    whole->request = NULL;
    MPIR_Release(whole);
}

static void explain(const MPIR_Request *request)
{
    const partitioned *whole = request->state;
    for (int i = 0; whole->is_sender && i < whole->plan.chunk_count; i++)
        if (whole->chunks[i].unready > 0) {
            MPID_Explain(MPID_NEED_PROGRAM, NULL, 0, 0);
            return;
        }
    MPID_Explain(whole->is_sender ? MPID_NEED_RECEIVE : MPID_NEED_MESSAGE, &whole->plan_comm,
                 whole->rank, whole->tag);
}

static const MPIR_Request_sort sort = {.start = start,
                                       .destroy = let_go,
                                       .explain = explain,
                                       .must_complete = true,
                                       .is_parallel = true};

static void destroy(void *object)
{
    partitioned *whole = object;
    MPIR_Release(whole->comm);
    free(whole->staging);
    free(whole->chunks);
}

static int create(const void *buf, int partitions, MPI_Count count, MPIR_Datatype *datatype,
                  int rank, int tag, MPIR_Comm *comm, int rdwt, MPIR_Request **request)
{
    MPI_Count elements, bytes;
    if (__builtin_mul_overflow(count, partitions, &elements) ||
        __builtin_mul_overflow(elements, datatype->size, &bytes))
        return MPIR_Bad_value(MPI_ERR_COUNT, "count", -1, count, "that many bytes cannot exist");
    const MPID_Data data = MPIR_Comm_data(comm, buf, elements, datatype);
    TRY(MPIR_Transfer_new(&sort, &data, datatype, comm, request));
    partitioned *whole = MPIR_Object_new(MPIR_KIND_PART, sizeof *whole + partitions, destroy);
    if (!whole) {
        MPIR_Request_destroy(*request);
        return MPIR_No_memory("a partitioned request");
    }
    (*request)->state = whole;
    whole->request = *request;
    whole->comm = MPIR_Retain(comm);
    whole->data = data;
    whole->rank = MPIR_Rank_to_device(rank);
    whole->tag = tag;
    whole->partitions = partitions;
    whole->registration = MPIR_Register(&data, comm, whole->rank, rdwt);
    whole->plan_comm = comm->device;
    whole->plan_comm.context += MPIR_CONTEXT_PARTITIONED;
    return MPI_SUCCESS;
}

/* No two sends ever have the same context and tags, since the chunks of one may still wait for
 * their receiver when it has long been freed. */
static void choose_tags(plan *chosen)
{
    static uint64_t sends, context;
    const int run = (int)(sends++ % SENDS_A_CONTEXT);
    if (run == 0)
        context = MPID_Context_new() + MPIR_CONTEXT_PARTITIONED;
    chosen->context = context;
    chosen->first_tag = MPID_ANY_TAG - 1 - run * MOST_CHUNKS;
}

static void make_plan(partitioned *whole)
{
    choose_tags(&whole->plan);
    if (whole->partitions == 0)
        return;
    const int each = whole->partitions_a_chunk = (whole->partitions - 1) / MOST_CHUNKS + 1;
    whole->plan.bytes = whole->data.bytes;
    whole->plan.chunk_bytes = whole->data.bytes / whole->partitions * each;
    whole->plan.chunk_count = (whole->partitions - 1) / each + 1;
}

int MPIR_Psend_init(const void *buf, int partitions, MPI_Count count, MPIR_Datatype *datatype,
                    int dest, int tag, MPIR_Comm *comm, MPIR_Info *info, MPIR_Request **request)
{
    (void)info;
    TRY(create(buf, partitions, count, datatype, dest, tag, comm, MPID_MEM_READ, request));
    partitioned *whole = (*request)->state;
    whole->is_sender = true;
    make_plan(whole);
    const int error = make_chunks(whole);
    if (error) {
        MPIR_Request_destroy(*request);
        return error;
    }
    MPID_Isend(&(MPID_Data){&whole->plan, sizeof whole->plan, NULL}, whole->rank, tag,
               &whole->plan_comm, MPID_SEND_STANDARD, &whole->planning);
    follow_planning(whole);
    return MPI_SUCCESS;
}

int MPIR_Precv_init(void *buf, int partitions, MPI_Count count, MPIR_Datatype *datatype, int source,
                    int tag, MPIR_Comm *comm, MPIR_Info *info, MPIR_Request **request)
{
    (void)info;
    TRY(create(buf, partitions, count, datatype, source, tag, comm, MPID_MEM_WRITE, request));
    partitioned *whole = (*request)->state;
    MPID_Irecv(&(MPID_Data){&whole->plan, sizeof whole->plan, NULL}, whole->rank, tag,
               &whole->plan_comm, &whole->planning);
    follow_planning(whole);
    return MPI_SUCCESS;
}

static int check_partition(MPIR_Request *request, bool is_sender, int partition)
{
    const partitioned *whole = request->state;
    int error = MPI_SUCCESS;
    if (!MPIR_Request_is_of(request, &sort) || whole->is_sender != is_sender ||
        (is_sender && !request->active))
        error = MPIR_Bad_object(MPI_ERR_REQUEST, "request", -1, request,
                                is_sender ? "is no active partitioned send"
                                          : "is no partitioned receive");
    else if (partition < 0 || partition >= whole->partitions)
        error = MPIR_Error(MPI_ERR_ARG, "partition is %d, but there are %d", partition,
                           whole->partitions);
    else if (is_sender && whole->is_ready[partition])
        error = MPIR_Error(MPI_ERR_ARG, "partition %d is already marked as ready", partition);
    if (error != MPI_SUCCESS)
        MPIR_Blame(request->owner);
    return error;
}

int MPIR_Pready(int partition, MPIR_Request *request)
{
    TRY(check_partition(request, true, partition));
    partitioned *whole = request->state;
    const int index = partition / whole->partitions_a_chunk;
    whole->is_ready[partition] = true;
    if (--whole->chunks[index].unready == 0)
        start_chunk(whole, index);
    return MPI_SUCCESS;
}

int MPIR_Pready_range(int partition_low, int partition_high, MPIR_Request *request)
{
    TRY(check_partition(request, true, partition_high));
    for (int partition = partition_low; partition <= partition_high; partition++)
        TRY(MPIR_Pready(partition, request));
    return MPI_SUCCESS;
}

int MPIR_Pready_list(int length, const int array_of_partitions[], MPIR_Request *request)
{
    for (int i = 0; i < length; i++)
        TRY(MPIR_Pready(array_of_partitions[i], request));
    return MPI_SUCCESS;
}

static bool has_arrived(const partitioned *whole, int partition)
{
    const size_t bytes = whole->data.bytes / whole->partitions, each = whole->plan.chunk_bytes;
    if (whole->request->device.done || !whole->has_plan || bytes == 0 || each == 0)
        return whole->request->device.done;
    const size_t last = ((partition + 1) * bytes - 1) / each;
    for (size_t i = partition * bytes / each; i <= last; i++)
        if (i >= (size_t)whole->plan.chunk_count || !whole->chunks[i].has_arrived)
            return false;
    return true;
}

int MPIR_Parrived(MPIR_Request *request, int partition, int *flag)
{
    if (request)
        TRY(check_partition(request, false, partition));
    if (request && request->active && !has_arrived(request->state, partition))
        MPID_Progress_for(NULL, NULL);
    *flag = !request || !request->active || has_arrived(request->state, partition);
    return MPI_SUCCESS;
}
