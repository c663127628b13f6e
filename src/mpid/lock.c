/* The one recursive lock. Whoever lets go of it first wakes the threads whose wait has ended. */
#include "mpid/lock.h"

#include <pthread.h>
#include <stdatomic.h>

#include "mpid/sleep.h"

enum { TRIES_BEFORE_BLOCKING = 100 };

bool MPID_threads_enabled;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth __attribute__((tls_model("initial-exec")));
static _Atomic int contenders; /* a hint, which orders nothing */

static void acquire(void)
{
    if (LIKELY(pthread_mutex_trylock(&mutex) == 0))
        return;
    atomic_fetch_add_explicit(&contenders, 1, memory_order_relaxed);
    int tries = 0;
    for (; tries < TRIES_BEFORE_BLOCKING && pthread_mutex_trylock(&mutex) != 0; tries++)
        cpu_relax();
    if (tries == TRIES_BEFORE_BLOCKING)
        pthread_mutex_lock(&mutex);
    atomic_fetch_sub_explicit(&contenders, 1, memory_order_relaxed);
}

static void release(void)
{
    if (MPID_threads_enabled)
        sleep_wake_threads();
    pthread_mutex_unlock(&mutex);
}

OUT_OF_LINE void MPID_Lock_always(void)
{
    if (depth++ == 0)
        acquire();
}

OUT_OF_LINE void MPID_Unlock_always(void)
{
    /* The depth is 0 here if threads were enabled since the caller's MPID_Lock. */
    if (depth > 0 && --depth == 0)
        release();
}

void MPID_Threads_enable(void)
{
    /* Other threads read it without the lock, so it is written only once. */
    if (!MPID_threads_enabled)
        MPID_threads_enabled = true;
}

int MPID_Lock_suspend(void)
{
    const int held = depth;
    if (held > 0) {
        depth = 0;
        release();
    }
    return held;
}

void MPID_Lock_resume(int held)
{
    if (held > 0) {
        acquire();
        depth = held;
    }
}

bool lock_is_wanted(void)
{
    return atomic_load_explicit(&contenders, memory_order_relaxed) > 0;
}

/* ---- The device has one endpoint ---- */

void MPID_Endpoint_lock(int endpoint)
{
    (void)endpoint;
    MPID_Lock_always();
}
void MPID_Endpoint_unlock(void)
{
    MPID_Unlock_always();
}
int MPID_Endpoint_held(void)
{
    return 0;
}
void MPID_Request_notify_parallel(MPID_Request *request, void (*on_done)(MPID_Request *))
{
    MPID_Request_notify(request, on_done);
}
void MPID_Hook_add_parallel(MPID_Hook *hook, const MPID_Comm *comm)
{
    (void)comm;
    MPID_Hook_add(hook);
}
void MPID_Request_begin_on(MPID_Request *request, const MPID_Comm *comm)
{
    (void)comm;
    MPID_Request_begin(request);
}
void MPID_Endpoints_enable(void)
{
}
int MPID_Context_endpoint(uint64_t context)
{
    (void)context;
    return 0;
}
int MPID_Endpoint_open(int endpoint, const MPID_Comm *comm, bool *lacks_addresses)
{
    (void)endpoint, (void)comm;
    *lacks_addresses = false;
    return MPID_SUCCESS;
}
void MPID_Endpoint_address(int endpoint, const void **address, size_t *length)
{
    (void)endpoint;
    *address = "";
    *length = 0;
}
int MPID_Endpoint_add_address(int endpoint, int peer, const void *address, size_t length)
{
    (void)endpoint, (void)peer, (void)address, (void)length;
    return MPID_SUCCESS;
}
void MPID_Comm_move(MPID_Comm *comm, int endpoint)
{
    comm->endpoint = endpoint;
}
