/* The jobs of a session: the one on the command line, and those that ranks spawn. */
#ifndef SLUICE_MPIEXEC_JOB_H
#define SLUICE_MPIEXEC_JOB_H

#include <sys/types.h>

#include "mpiexec/options/program.h"
#include "mpiexec/resources/blocks.h"
#include "util/store.h"
#include "wire/unique.h"

typedef enum rank_state {
    RANK_OUTSIDE, /* has never initialized MPI */
    RANK_JOINED,
    RANK_LEFT, /* has finalized, and may join again */
} rank_state;

typedef struct rank {
    struct job *job;
    int number;
    const program *app;
    lease *lease;           /* of its block; NULL if it has none, and once it has ended */
    hwloc_cpuset_t cpus;    /* NULL if it is not bound */
    hwloc_bitmap_t devices; /* indexes into devices_all(); NULL if it sees all that we do */
    pid_t pid;              /* 0 unless it is running */
    int runs;               /* MPI programs that it has run; more than one if it is a script */
    bool ended;
    rank_state state;
    struct connection *connection; /* the server's; NULL once closed */
} rank;

typedef struct job {
    struct job *next;
    int number; /* 0 for the first */
    char name[UNIQUE_NAME_SIZE];
    program_list programs;
    rank *ranks;
    int size, running;
    int cpus; /* that its ranks share */
    int universe_size;
    bool abandoned;        /* a spawn that failed half way, whose ranks do not count */
    struct boards *boards; /* NULL until a rank asks for its own */

    /* The server's. */
    name_store values;
    int in_fence;      /* how many ranks are */
    int memory;        /* the memfd that its ranks share, until all have it; or -1 */
    int memory_run;    /* which of their `runs` that is for */
    int memory_takers; /* how many have it */
} job;

/* The newest first. */
extern job *jobs;

/* For one that is not among `jobs`. */
void job_free(job *unwanted);
/* Frees the spawned jobs of which no rank runs. */
void jobs_sweep(void);

int jobs_running_ranks(void);
rank *jobs_find_rank(pid_t pid);
/* The CPUs that running ranks are bound to, apart from ranks that have them all. The caller frees
 * them. */
hwloc_cpuset_t jobs_busy_cpus(void);

void rank_leave_block(rank *member);
void rank_ended(rank *gone);
/* Such as "rank 3 (./solve)". Valid until the next call. */
const char *rank_title(const rank *named);

#endif
