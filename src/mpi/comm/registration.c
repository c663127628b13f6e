#include "mpi/comm/registration.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "mpi/comm/comm.h"

/* Data in more runs or spans than this is registered only so far: it travels packed anyway, and
 * each run is a registration of its own. */
enum { MOST_RUNS = 1024, MOST_SPANS = 1 << 20 };

/* Addresses that are registered as one. */
typedef struct run {
    uintptr_t start, end;
} run;

struct MPIR_Registration {
    MPIR_Object object;
    MPIR_Comm *comm; /* a reference */
    int rank, rdwt;
    size_t count;
    run runs[];
};

/* Joins `next` to `last` if no whole page lies between them. */
static bool join(run *last, run next)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    if (next.start / page > (last->end - 1) / page + 1 ||
        last->start / page > (next.end - 1) / page + 1)
        return false;
    *last = (run){size_min(last->start, next.start), size_max(last->end, next.end)};
    return true;
}

static size_t find_runs(const MPID_Data *data, run runs[MOST_RUNS])
{
    size_t count = 0;
    for (size_t offset = 0, seen = 0, bytes; offset < data->bytes && seen < MOST_SPANS;
         offset += bytes) {
        struct iovec spans[128];
        const size_t found = MPID_Spans(data, offset, spans, COUNT_OF(spans), &bytes);
        for (size_t i = 0; i < found; i++) {
            const uintptr_t start = (uintptr_t)spans[i].iov_base;
            const run next = {start, start + spans[i].iov_len};
            if (count > 0 && join(&runs[count - 1], next))
                continue;
            if (count == MOST_RUNS)
                return count;
            runs[count++] = next;
        }
        seen += found;
    }
    return count;
}

static void destroy(void *object)
{
    MPIR_Registration *registration = object;
    for (const run *held = registration->runs; held < registration->runs + registration->count;
         held++)
        MPID_Memory_release((void *)held->start, held->end - held->start,
                            &registration->comm->device, registration->rank, registration->rdwt);
    MPIR_Release(registration->comm);
}

MPIR_Registration *MPIR_Register(const MPID_Data *data, MPIR_Comm *comm, int rank, int rdwt)
{
    if (data->bytes == 0 || rank == MPID_PROC_NULL)
        return NULL;
    run runs[MOST_RUNS];
    const size_t count = find_runs(data, runs);
    MPIR_Registration *registration =
        MPIR_Object_new(MPIR_KIND_PART, sizeof *registration + count * sizeof *runs, destroy);
    if (!registration)
        return NULL;
    registration->comm = MPIR_Retain(comm);
    registration->rank = rank;
    registration->rdwt = rdwt;
    for (size_t i = 0; i < count; i++) {
        if (MPID_Memory_register_c((void *)runs[i].start, runs[i].end - runs[i].start,
                                   &comm->device, rank,
                                   rdwt | MPID_MEM_UNCHECKED) != MPID_SUCCESS) {
            MPIR_Release(registration);
            return NULL;
        }
        registration->runs[registration->count++] = runs[i];
    }
    return registration;
}
