#include "mpiexec/run/tree.h"

#include <signal.h>

#include "mpiexec/job.h"
#include "mpiexec/run/status.h"

void jobs_signal(int number)
{
    for (const job *each = jobs; each; each = each->next)
        for (int i = 0; i < each->size; i++)
            if (each->ranks[i].pid > 0)
                kill(each->ranks[i].pid, number);
}

void jobs_signal_expectant(int number)
{
    for (const job *each = jobs; each; each = each->next)
        for (int i = 0; i < each->size; i++)
            if (each->ranks[i].pid > 0 && status_expects_signal(each->ranks[i].pid, number))
                kill(each->ranks[i].pid, number);
}
