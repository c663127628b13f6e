/* The report of an error, which ends the job. */
#ifndef SLUICE_CHECK_REPORT_H
#define SLUICE_CHECK_REPORT_H

#include "mpi/comm/comm.h"
#include "mpi/watch/watch.h"
#include "util/phrase.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* The kinds of check, which SLUICE_CHECK_SKIP can leave out one by one. */
typedef enum Topic {
    TOPIC_SIGNATURES,
    TOPIC_COLLECTIVES,
    TOPIC_BUFFERING,
    TOPIC_CHANGES,
    TOPIC_OVERLAPS,
    TOPIC_MEMORY,
    TOPIC_ACCESSES,
    TOPIC_REQUESTS,
    TOPIC_MESSAGES,
    TOPIC_THREADS,
    TOPIC_LEAKS,
    TOPIC_COUNT
} Topic;

int topics_read(void);
bool is_checked(Topic topic);

/* A call that this process has made. */
typedef struct Call {
    const char *name;
    const MPIR_Site *site;
} Call;

/* The one that this thread is in. */
Call call_now(void);

/* A call of any rank's, in a form that can be sent. */
typedef struct Caller {
    int rank; /* in its job */
    char name[40];
    char place[SOURCE_PLACE_SIZE];
} Caller;

/* Returns how many of its bytes are in use. */
size_t caller_fill(Caller *caller, Call call);

/* Names the window or file, if the communicator is one's own. */
phrase phrase_of_comm(const MPIR_Comm *comm);
/* A rank that the communicator addresses, by its number in the job. */
phrase phrase_of_rank(const MPIR_Comm *comm, int rank);

typedef struct Report {
    char text[2000]; /* mpiexec shows no more of a rank's last words */
} Report;

PRINTF_LIKE(2) void report_begin(Report *report, const char *format, ...);
/* Add "rank 0 calls MPI_Send", the formatted words, and the source line. */
PRINTF_LIKE(3) void report_caller(Report *report, const Caller *caller, const char *format, ...);
PRINTF_LIKE(3) void report_call(Report *report, Call call, const char *format, ...);
_Noreturn void report_end(Report *report, Topic topic);

/* As realloc, for `count` items. A check that cannot go on ends the job, so it does not fail. */
void *check_allocate(void *old, size_t count, size_t size);

#endif
