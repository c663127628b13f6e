/* Threads of the library's own. */
#ifndef SLUICE_THREAD_H
#define SLUICE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* pthread_create, with all signals blocked: the program's signals go to the program's threads. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *))
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    const int error = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

/* A helper is a thread that never calls MPI or the program, and so cannot end a deadlock. */
#define THREAD_HELPER_NAME "sluice-helper"

static inline int thread_start_helper(pthread_t *thread, void *(*run)(void *))
{
    const int error = thread_start(thread, run);
    if (error == 0)
        pthread_setname_np(*thread, THREAD_HELPER_NAME);
    return error;
}

#endif
