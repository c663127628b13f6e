/* Keeps the mirrors of requests and of split collectives until they complete. */
#include "gpu/mirror/mirror.h"

enum { BUCKETS = 4093 };

/* Sends that are complete at once share one handle, which then stands here many times. */
static Pending *buckets[BUCKETS];
static Pending *abandoned; /* freed while active: nobody says when these complete */

Pending *pending_new(Mirror *mirrors)
{
    Pending *pending = allocate(sizeof *pending);
    pending->mirrors = mirrors;
    return pending;
}

void pending_complete(Pending *pending)
{
    if (--pending->users > 0) {
        mirrors_pull(pending->mirrors);
    } else {
        mirrors_end(pending->mirrors);
        free(pending);
    }
}

static Pending **link_to(MPI_Request request)
{
    Pending **link = &buckets[(uintptr_t)request % BUCKETS];
    while (*link && (*link)->request != request)
        link = &(*link)->next_request;
    return link;
}

static void insert(Pending *pending, Pending **list)
{
    pending->next_request = *list;
    *list = pending;
}

static void put_back(Pending *pending)
{
    insert(pending, &buckets[(uintptr_t)pending->request % BUCKETS]);
}

void keep_for_request(Pending *pending, MPI_Request request)
{
    pthread_mutex_lock(&mirror_lock);
    pending->request = request;
    pending->users++;
    put_back(pending);
    pthread_mutex_unlock(&mirror_lock);
}

int end_request(Mirror *mirrors, int error, const MPI_Request *request, bool is_persistent)
{
    if (error || !mirrors)
        return end_local(mirrors, error);
    Pending *pending = pending_new(mirrors);
    pending->is_persistent = is_persistent;
    keep_for_request(pending, *request);
    return error;
}

static void for_each(int count, const MPI_Request requests[], void (*action)(Mirror *))
{
    pthread_mutex_lock(&mirror_lock);
    for (int i = 0; requests && i < count; i++) {
        const Pending *pending = *link_to(requests[i]);
        if (pending)
            action(pending->mirrors);
    }
    pthread_mutex_unlock(&mirror_lock);
}

/* ---- Starting ---- */

int MPI_Start(MPI_Request *request)
{
    for_each(1, request, mirrors_refill);
    return PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request requests[])
{
    for_each(count, requests, mirrors_refill);
    return PMPI_Startall(count, requests);
}

int MPI_Pready(int partition, MPI_Request request)
{
    for_each(1, &request, mirrors_push);
    return PMPI_Pready(partition, request);
}

int MPI_Pready_range(int low, int high, MPI_Request request)
{
    for_each(1, &request, mirrors_push);
    return PMPI_Pready_range(low, high, request);
}

int MPI_Pready_list(int length, const int partitions[], MPI_Request request)
{
    for_each(1, &request, mirrors_push);
    return PMPI_Pready_list(length, partitions, request);
}

/* ---- Completing ---- */

/* Takes requests out of the table for a call that may free them, since another thread could get
 * the same handle before the call returns. */
static Pending **take(int count, const MPI_Request requests[], bool persistent_too)
{
    Pending **taken = allocate((count > 0 ? count : 0) * sizeof *taken);
    pthread_mutex_lock(&mirror_lock);
    for (int i = 0; requests && i < count; i++) {
        Pending **link = link_to(requests[i]);
        if (*link && (persistent_too || !(*link)->is_persistent)) {
            taken[i] = *link;
            *link = taken[i]->next_request;
        }
    }
    pthread_mutex_unlock(&mirror_lock);
    return taken;
}

/* To pull a request that is still under way does no harm, so nobody asks which have completed. */
static int settle(Pending **taken, int count, const MPI_Request requests[], int error,
                  const int *found)
{
    if (error || !found || *found > 0)
        for_each(count, requests, mirrors_pull);
    pthread_mutex_lock(&mirror_lock);
    for (int i = 0; requests && i < count; i++)
        if (taken[i] && requests[i] == MPI_REQUEST_NULL)
            pending_complete(taken[i]);
        else if (taken[i])
            put_back(taken[i]);
    pthread_mutex_unlock(&mirror_lock);
    free(taken);
    return error;
}

#define COMPLETE(count, requests, call, found)      \
    Pending **taken = take(count, requests, false); \
    return settle(taken, count, requests, call, found)

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    COMPLETE(1, request, PMPI_Wait(request, status), NULL);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    COMPLETE(count, requests, PMPI_Waitany(count, requests, index, status), NULL);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    COMPLETE(count, requests, PMPI_Waitall(count, requests, statuses), NULL);
}

int MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
    COMPLETE(count, requests, PMPI_Waitsome(count, requests, done, indices, statuses), NULL);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    COMPLETE(1, request, PMPI_Test(request, flag, status), flag);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    COMPLETE(count, requests, PMPI_Testany(count, requests, index, flag, status), flag);
}

int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    COMPLETE(count, requests, PMPI_Testall(count, requests, flag, statuses), flag);
}

int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status *statuses)
{
    COMPLETE(count, requests, PMPI_Testsome(count, requests, done, indices, statuses), done);
}

static int looked(int count, const MPI_Request requests[], int error, const int *found)
{
    if (error || *found > 0)
        for_each(count, requests, mirrors_pull);
    return error;
}

int MPI_Parrived(MPI_Request request, int partition, int *flag)
{
    return looked(1, &request, PMPI_Parrived(request, partition, flag), flag);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    return looked(1, &request, PMPI_Request_get_status(request, flag, status), flag);
}

int MPI_Request_get_status_any(int count, const MPI_Request requests[], int *index, int *flag,
                               MPI_Status *status)
{
    const int error = PMPI_Request_get_status_any(count, requests, index, flag, status);
    return looked(count, requests, error, flag);
}

int MPI_Request_get_status_all(int count, const MPI_Request requests[], int *flag,
                               MPI_Status *statuses)
{
    const int error = PMPI_Request_get_status_all(count, requests, flag, statuses);
    return looked(count, requests, error, flag);
}

int MPI_Request_get_status_some(int count, const MPI_Request requests[], int *done, int indices[],
                                MPI_Status *statuses)
{
    const int error = PMPI_Request_get_status_some(count, requests, done, indices, statuses);
    return looked(count, requests, error, done);
}

int MPI_Request_free(MPI_Request *request)
{
    Pending **taken = take(1, request, true);
    int is_complete = true;
    if (*taken)
        PMPI_Request_get_status(*request, &is_complete, MPI_STATUS_IGNORE);
    const int error = PMPI_Request_free(request);
    if (!error && !is_complete) {
        pthread_mutex_lock(&mirror_lock);
        insert(*taken, &abandoned);
        pthread_mutex_unlock(&mirror_lock);
        *taken = NULL;
    }
    return settle(taken, 1, request, error, NULL);
}

void pull_abandoned(void)
{
    for (const Pending *pending = abandoned; pending; pending = pending->next_request)
        if (pending->mirrors->side == RECEIVE)
            mirrors_pull(pending->mirrors);
}

/* ---- Split collectives ---- */

typedef struct Split {
    struct Split *next;
    MPI_File file;
    Mirror *mirrors;
    const void *passed;
} Split;

static Split *splits;

static Split **link_to_split(MPI_File file)
{
    Split **link = &splits;
    while (*link && (*link)->file != file)
        link = &(*link)->next;
    return link;
}

int end_split_begin(Mirror *mirrors, int error, MPI_File file, const void *passed)
{
    if (error || !mirrors)
        return end_local(mirrors, error);
    Split *split = allocate(sizeof *split);
    pthread_mutex_lock(&mirror_lock);
    *split = (Split){splits, file, mirrors, passed};
    splits = split;
    pthread_mutex_unlock(&mirror_lock);
    return error;
}

void *split_buffer(MPI_File file, const void *buffer)
{
    pthread_mutex_lock(&mirror_lock);
    const Split *split = *link_to_split(file);
    buffer = split ? split->passed : buffer;
    pthread_mutex_unlock(&mirror_lock);
    return (void *)buffer;
}

int end_split_end(int error, MPI_File file)
{
    pthread_mutex_lock(&mirror_lock);
    Split **link = link_to_split(file), *split = *link;
    if (split && !error) {
        *link = split->next;
        mirrors_end(split->mirrors);
        free(split);
    }
    pthread_mutex_unlock(&mirror_lock);
    return error;
}
