#include "mpi/check/threads.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "mpi/check/between.h"
#include "mpi/check/check.h"
#include "mpi/check/report.h"

/* It guards `state`. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int users;
    bool has_progress_thread;
    pthread_t main_thread;
    int (*is_in_parallel_region)(void); /* OpenMP's, if the program has it */
    uint64_t call_count;
    int inside;    /* how many threads are in MPI */
    Call calls[2]; /* of the latest two threads to have entered, if they are still there */
    Call finalize; /* while it runs */
} state;

/* It orders nothing. */
static atomic_int level;

/* The frame of the outermost call that this thread is in, or 0. */
static THREAD_LOCAL uintptr_t outermost;
static THREAD_LOCAL Call own_call;

/* A level binds only its own session, or the world. So with several, nothing is forbidden. Nor is
 * it with a progress thread, on which a user's operation may call MPI. */
void threads_start(int provided)
{
    pthread_mutex_lock(&mutex);
    state.has_progress_thread = *(const bool *)MPIR_Setting_value("SLUICE_PROGRESS_THREAD");
    const bool is_bound = state.users++ == 0 && !state.has_progress_thread;
    atomic_store_explicit(&level, is_bound ? provided : MPI_THREAD_MULTIPLE, memory_order_relaxed);
    state.main_thread = pthread_self();
    between_calls_end();
    *(void **)&state.is_in_parallel_region = dlsym(RTLD_DEFAULT, "omp_in_parallel");
    pthread_mutex_unlock(&mutex);
}

bool threads_may_run(void)
{
    return atomic_load_explicit(&level, memory_order_relaxed) != MPI_THREAD_SINGLE;
}

static void accuse(const char *fault, Call call, Call other)
{
    if (!is_checked(TOPIC_THREADS))
        return;
    Report report;
    report_begin(&report, "%s", fault);
    if (other.name)
        report_call(&report, other, " in one thread");
    report_call(&report, call, "%s", other.name ? " in another" : "");
    report_end(&report, TOPIC_THREADS);
}

static bool is_own(Call call)
{
    return call.name == own_call.name && call.site == own_call.site;
}

static void check_level(Call call)
{
    const int provided = atomic_load_explicit(&level, memory_order_relaxed);
    const bool is_main = pthread_equal(state.main_thread, pthread_self());
    const Call none = {0};
    if (provided == MPI_THREAD_SINGLE && !is_main)
        accuse("a second thread calls MPI, but the level is MPI_THREAD_SINGLE", call, none);
    if (provided == MPI_THREAD_SINGLE && state.is_in_parallel_region &&
        state.is_in_parallel_region())
        accuse("MPI is called in a parallel region of OpenMP, but the level is MPI_THREAD_SINGLE",
               call, none);
    if (provided == MPI_THREAD_FUNNELED && !is_main)
        accuse("a thread other than the main one calls MPI, but the level is MPI_THREAD_FUNNELED",
               call, none);
    if (provided == MPI_THREAD_SERIALIZED && state.inside > 0)
        accuse("two threads are in MPI at once, but the level is MPI_THREAD_SERIALIZED", call,
               state.calls[0].name ? state.calls[0] : state.calls[1]);
    if (state.finalize.name)
        accuse("a thread calls MPI while another finalizes", call, state.finalize);
}

static void forget_own_call(void)
{
    state.inside--;
    if (is_own(state.calls[0]))
        state.calls[0] = (Call){0};
    else if (is_own(state.calls[1]))
        state.calls[1] = (Call){0};
    outermost = 0;
}

/* A callback's calls are part of the call around them. But one that is not deeper on the stack has
 * left that by longjmp or by an exception. */
void MPIR_Check_enter(bool is_query)
{
    const Call call = call_now();
    pthread_mutex_lock(&mutex);
    state.call_count += !is_query;
    if (!is_query)
        between_calls_end();
    if (outermost && MPIR_watched_call.frame >= outermost)
        forget_own_call();
    if (!outermost) {
        if (state.users > 0)
            check_level(call);
        state.inside++;
        state.calls[state.calls[0].name != NULL] = own_call = call;
        outermost = MPIR_watched_call.frame;
    }
    pthread_mutex_unlock(&mutex);
}

/* A progress thread is in no call. Nor is MPI_Init or MPI_Session_init seen to enter, which makes
 * progress for what earlier users have started. */
static bool has_unseen_progress(void)
{
    return state.has_progress_thread || state.users > 1;
}

int MPIR_Check_leave(int error)
{
    if (outermost != MPIR_watched_call.frame)
        return error;
    pthread_mutex_lock(&mutex);
    forget_own_call();
    if (state.inside == 0 && !has_unseen_progress())
        between_calls_begin();
    pthread_mutex_unlock(&mutex);
    return error;
}

bool threads_in_callback(void)
{
    return outermost != MPIR_watched_call.frame;
}

bool threads_may_miss_callbacks(void)
{
    pthread_mutex_lock(&mutex);
    const bool may_miss = has_unseen_progress();
    pthread_mutex_unlock(&mutex);
    return may_miss;
}

bool threads_have_company(void)
{
    pthread_mutex_lock(&mutex);
    const bool has_company = state.inside > 1;
    pthread_mutex_unlock(&mutex);
    return has_company;
}

uint64_t threads_call_count(void)
{
    pthread_mutex_lock(&mutex);
    const uint64_t count = state.call_count;
    pthread_mutex_unlock(&mutex);
    return count;
}

void threads_begin_end(void)
{
    pthread_mutex_lock(&mutex);
    if (state.users == 1 && !state.has_progress_thread) {
        if (!pthread_equal(state.main_thread, pthread_self()))
            accuse("MPI is finalized by another thread than initialized it", own_call, (Call){0});
        if (state.inside > 1)
            accuse("MPI is finalized while another thread is in a call", own_call,
                   state.calls[is_own(state.calls[0])]);
        state.finalize = own_call;
    }
    pthread_mutex_unlock(&mutex);
}

void threads_end(void)
{
    pthread_mutex_lock(&mutex);
    state.finalize = (Call){0};
    pthread_mutex_unlock(&mutex);
}
