/* A saved code gives its own message or its class's meaning, however many errors follow it, and a
 * fresh one gives its own. Threads make errors at the same time. */
// test: ranks=1
#include <pthread.h>

#include "support/check.h"

enum { THREADS = 3, ERRORS = 3000 };

static void check_code(int code, int dest, bool is_fresh)
{
    char text[MPI_MAX_ERROR_STRING], meaning[MPI_MAX_ERROR_STRING], own[32];
    int length, error_class;
    CHECK_EQ(MPI_Error_class(code, &error_class), MPI_SUCCESS);
    CHECK_EQ(error_class, MPI_ERR_RANK);
    MPI_Error_string(MPI_ERR_RANK, meaning, &length);
    MPI_Error_string(code, text, &length);
    snprintf(own, sizeof own, "dest is %d,", dest);
    if (!strstr(text, own) && (is_fresh || strcmp(text, meaning) != 0))
        FAIL("the code for a dest of %d says \"%s\"", dest, text);
}

static int bad_send(int dest)
{
    return MPI_Send(NULL, 0, MPI_INT, dest, 0, MPI_COMM_SELF);
}

static void *make_errors(void *first_dest)
{
    const int first = *(int *)first_dest;
    int codes[ERRORS];
    for (int i = 0; i < ERRORS; i++) {
        codes[i] = bad_send(first + i);
        check_code(codes[i / 2], first + i / 2, false);
    }
    for (int i = 0; i < ERRORS; i++)
        check_code(codes[i], first + i, false);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int firsts[THREADS], added_class, added_code, error_class;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&added_class);
    MPI_Add_error_code(added_class, &added_code);
    for (int t = 0; t < THREADS; t++) {
        firsts[t] = (t + 1) * ERRORS;
        CHECK_EQ(pthread_create(&threads[t], NULL, make_errors, &firsts[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    check_code(bad_send(7), 7, true);
    MPI_Error_class(added_code, &error_class);
    CHECK_EQ(error_class, added_class);
    return MPI_Finalize();
}
