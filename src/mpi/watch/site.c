#include "mpi/watch/site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/basics.h"
#include "util/hash.h"
#include "util/python.h"
#include "util/text.h"

enum { BUCKETS = 1024 };
/* A Fortran binding with array sections takes two frames, and a layer under it two or three. */
enum { MOST_WRAPPERS = 6, FEW_FRAMES = 12, MOST_FRAMES = 96 };

/* What is known of one return address, or of one instruction of a script. */
typedef struct entry {
    struct entry *next;
    uint64_t key;
    MPIR_Site site;
    const char *function; /* NULL unless it is exported */
    bool is_own;          /* in this library */
    bool is_binding;      /* in another library of MPI's, or in mpi4py */
    atomic_bool is_final; /* MPI was called from here with no wrapper above; orders nothing */
    char place[];
} entry;

const MPIR_Site MPIR_unknown_site = {0, "an unknown place"};

/* A store releases the entry to the threads that search without the mutex. */
static _Atomic(entry *) buckets[BUCKETS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static entry *find(uint64_t key)
{
    entry *each = atomic_load_explicit(&buckets[key % BUCKETS], memory_order_acquire);
    while (each && each->key != key)
        each = each->next;
    return each;
}

/* Returns NULL without memory. */
static entry *add(const entry *facts, const char *place)
{
    static int count;
    const size_t size = strlen(place) + 1;
    pthread_mutex_lock(&mutex);
    entry *added = find(facts->key);
    if (!added && (added = malloc(sizeof *added + size))) {
        memcpy(added, facts, sizeof *added);
        added->site = (MPIR_Site){++count, memcpy(added->place, place, size)};
        added->next = atomic_load_explicit(&buckets[facts->key % BUCKETS], memory_order_relaxed);
        atomic_store_explicit(&buckets[facts->key % BUCKETS], added, memory_order_release);
    }
    pthread_mutex_unlock(&mutex);
    return added;
}

static entry *entry_of(const void *return_address)
{
    const uint64_t key = hash_number(HASH_START, (uintptr_t)return_address);
    entry *known = find(key);
    if (known)
        return known;
    const char *address = (const char *)return_address - 1; /* still in the line of the call */
    Dl_info own, info;
    void *object;
    if (!dladdr(&MPIR_unknown_site, &own) || !dladdr1(address, &info, &object, RTLD_DL_LINKMAP))
        return add(&(entry){.key = key}, MPIR_unknown_site.place);
    char place[SOURCE_PLACE_SIZE];
    source_place_of(object, address, place);
    const char *library = basename(((const struct link_map *)object)->l_name);
    return add(&(entry){.key = key,
                        .function = info.dli_sname,
                        .is_own = info.dli_fbase == own.dli_fbase,
                        .is_binding = text_starts_with(library, "libmpi")},
               place);
}

/* A layer's function for MPI_Send is MPI_Send, mpi_send_, mpi_send_f08_ or the like. */
static bool is_wrapper(const entry *frame, const char *call)
{
    const size_t length = strlen(call);
    const char *name = frame->function;
    if (frame->is_binding || !name || strncasecmp(name, call, length) != 0)
        return frame->is_binding;
    return name[length + strspn(name + length, "_")] == '\0' ||
           text_starts_with(name + length, "_f08");
}

/* Returns how many frames there are from the one with `return_address` on, which is *first. */
static int walk_stack(const void *return_address, void *stack[MOST_FRAMES], void ***first)
{
    for (int room = FEW_FRAMES;; room = MOST_FRAMES) {
        const int depth = backtrace(stack, room);
        int at = 0;
        while (at < depth && stack[at] != return_address)
            at++;
        *first = &stack[at];
        if (depth - at > MOST_WRAPPERS || depth < room || room == MOST_FRAMES)
            return depth - at;
    }
}

/* The caller of the outermost wrapper, or `direct` if there is none. */
static entry *look_past_wrappers(entry *direct, const char *call, const void *return_address)
{
    void *stack[MOST_FRAMES], **frames;
    const int count = walk_stack(return_address, stack, &frames);
    entry *caller = direct;
    for (int i = 0; i + 1 < count && i < MOST_WRAPPERS; i++) {
        const entry *frame = entry_of(frames[i]);
        if (!frame || frame->is_own)
            break; /* what lies beyond has led to a callback */
        if (is_wrapper(frame, call))
            caller = entry_of(frames[i + 1]);
    }
    return caller;
}

/* NULL unless the thread runs a script. */
static const entry *entry_of_script(void)
{
    for (python_frame at = {0}; python_step(&at);) {
        const entry *known = find(python_key(&at));
        if (!known) {
            char place[SOURCE_PLACE_SIZE];
            const bool is_users = python_describe(&at, place, sizeof place);
            known = add(&(entry){.key = python_key(&at), .is_binding = !is_users}, place);
        }
        if (known && !known->is_binding)
            return known;
    }
    return NULL;
}

const MPIR_Site *MPIR_Site_find(const char *call, const void *return_address)
{
    const entry *scripted = entry_of_script();
    if (scripted)
        return &scripted->site;
    entry *direct = entry_of(return_address), *caller = direct;
    if (direct && !atomic_load_explicit(&direct->is_final, memory_order_relaxed)) {
        caller = look_past_wrappers(direct, call, return_address);
        if (caller == direct)
            atomic_store_explicit(&direct->is_final, true, memory_order_relaxed);
    }
    return caller ? &caller->site : &MPIR_unknown_site;
}
