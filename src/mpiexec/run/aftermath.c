#include "mpiexec/run/aftermath.h"

#include <signal.h>
#include <unistd.h>

#include "mpiexec/processes/signals.h"
#include "mpiexec/processes/tree.h"
#include "mpiexec/streams/destination.h"
#include "mpiexec/streams/output.h"

enum {
    LOOK_MS = 50,   /* between looks at the processes, since only the end of a child wakes us */
    IDLE_LOOKS = 4, /* that find no filter to wait for, before we leave the rest running */
    FILTER_GRACE_MS = 2000,
};

static void turn_briefly(turn_function *turn)
{
    (void)loop_is_past(loop_now() + LOOK_MS);
    turn();
}

void aftermath_wait(turn_function *turn, bool (*gives_up)(void))
{
    milliseconds next_look = loop_now() + LOOK_MS;
    int idle_looks = 0;
    for (output_watch(); output_has_writers() && !gives_up(); output_watch()) {
        if (loop_is_past(next_look)) {
            idle_looks = tree_has_finishing_filter() ? 0 : idle_looks + 1;
            if (idle_looks == IDLE_LOOKS)
                break;
            next_look = loop_now() + LOOK_MS;
        }
        turn_briefly(turn);
    }
    loop_forget();
}

void aftermath_clear(turn_function *turn, int signal, milliseconds deadline)
{
    while (!loop_is_past(deadline) && signals_is_any_handler_left(signal)) {
        output_watch();
        turn_briefly(turn);
    }
    signals_end(SIGKILL, NULL);
    deadline = loop_now() + FILTER_GRACE_MS;
    while (!loop_is_past(deadline) && signals_is_any_filter_left()) {
        output_watch();
        turn_briefly(turn);
    }
    tree_kill();
}

void aftermath_drain(turn_function *turn)
{
    output_hurry(true);
    for (output_watch(); !output_is_drained(); output_watch())
        turn();
    loop_forget();
    output_hurry(false);
}

void aftermath_keep_carrying(void)
{
    if (!output_has_writers() || fork() != 0)
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close(STDIN_FILENO);
    for (output_watch(); !output_is_drained() && !destinations_failed(); output_watch()) {
        destinations_close_idle();
        loop_turn();
    }
    _exit(0);
}
