#include "mpiexec/run/orphans.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MAX_CHILDREN = 256 /* listed at a time */ };

typedef struct pid_list {
    pid_t items[MAX_CHILDREN];
    size_t count;
} pid_list;

static pid_list inherited; /* children that we had from the start, as tee in `mpiexec > >(tee)` */

static pid_list list_children(void)
{
    pid_list children = {.count = 0};
    FILE *list = fopen("/proc/thread-self/children", "re");
    char word[16];
    while (list && children.count < MAX_CHILDREN && fscanf(list, "%15s", word) == 1)
        children.items[children.count++] = (pid_t)strtol(word, NULL, 10);
    if (list)
        fclose(list);
    return children;
}

void orphans_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        inherited = list_children();
}

static bool is_inherited(pid_t pid)
{
    for (size_t i = 0; i < inherited.count; i++)
        if (inherited.items[i] == pid)
            return true;
    return false;
}

/* As the subreaper we adopt the children of each process that we kill, so go on until none is
 * left. In a PID namespace with another's /proc, the numbers are not ours: waitpid tells. */
void orphans_kill(void)
{
    for (bool killed = true; killed;) {
        killed = false;
        pid_list children = list_children();
        for (size_t i = 0; i < children.count; i++) {
            pid_t pid = children.items[i],
                  reaped = is_inherited(pid) ? -1 : waitpid(pid, NULL, WNOHANG);
            if (reaped == 0 && kill(pid, SIGKILL) == 0)
                reaped = waitpid(pid, NULL, 0);
            killed |= reaped == pid;
        }
    }
}
