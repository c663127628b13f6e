/* A forked child's snapshot of shared memory. Linux would let the child share it, or at best show
 * it the parent's later writes. So the parent copies it just before the fork, and the child moves
 * that copy into its place. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/node/heap.h"
#include "mpid/node/snapshot.h"
#include "util/basics.h"
#include "util/list.h"

struct MPID_Snapshot {
    MPID_Link link;
    void *memory;
    size_t bytes;
    uint64_t key;
    void *copy; /* during a fork; MAP_FAILED if there was no room */
};

bool snapshot_is_child;

/* Not the device's lock: at any thread level, any thread may fork. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static MPID_Link snapshots = LIST_EMPTY_AT(snapshots);

static void make_copies(void)
{
    pthread_mutex_lock(&mutex);
    LIST_FOR_EACH (link, &snapshots) {
        MPID_Snapshot *range = CONTAINER_OF(link, MPID_Snapshot, link);
        range->copy = mmap(NULL, range->bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (range->copy != MAP_FAILED)
            heap_copy_touched(range->copy, range->memory, range->bytes, range->key);
    }
}

static void drop_copies(void)
{
    LIST_FOR_EACH (link, &snapshots) {
        const MPID_Snapshot *range = CONTAINER_OF(link, MPID_Snapshot, link);
        if (range->copy != MAP_FAILED)
            munmap(range->copy, range->bytes);
    }
    pthread_mutex_unlock(&mutex);
}

/* The memory is private from here on, so the child's own forks need no copy. */
static void take_copies(void)
{
    snapshot_is_child = true;
    LIST_FOR_EACH (link, &snapshots) {
        const MPID_Snapshot *range = CONTAINER_OF(link, MPID_Snapshot, link);
        /* Without a copy, a fault is better than wrong bytes; a child that only execs has none. */
        if (range->copy == MAP_FAILED ||
            mremap(range->copy, range->bytes, range->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                   range->memory) == MAP_FAILED)
            mprotect(range->memory, range->bytes, PROT_NONE);
        list_init(link);
    }
    list_init(&snapshots);
    pthread_mutex_unlock(&mutex);
}

int MPID_Snapshot_add(void *memory, size_t bytes, uint64_t key, MPID_Snapshot **snapshot)
{
    static bool watches_fork;
    if (!watches_fork)
        watches_fork = pthread_atfork(make_copies, drop_copies, take_copies) == 0;
    MPID_Snapshot *range = watches_fork ? malloc(sizeof *range) : NULL;
    if (!range)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for keeping track of shared memory");
    *range = (MPID_Snapshot){
        .memory = memory, .bytes = size_round_up(bytes, (size_t)getpagesize()), .key = key};
    pthread_mutex_lock(&mutex);
    list_append(&snapshots, &range->link);
    pthread_mutex_unlock(&mutex);
    *snapshot = range;
    return MPID_SUCCESS;
}

void MPID_Snapshot_remove(MPID_Snapshot *snapshot)
{
    if (!snapshot)
        return;
    pthread_mutex_lock(&mutex);
    list_remove(&snapshot->link);
    pthread_mutex_unlock(&mutex);
    free(snapshot);
}
