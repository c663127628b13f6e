/* The launchers that can reach other nodes. */
#ifndef SLUICE_MPIEXEC_LAUNCHERS_H
#define SLUICE_MPIEXEC_LAUNCHERS_H

#include "mpiexec/options/hosts.h"

typedef struct launcher {
    const char *names[3]; /* for --launcher */
    const char *command;
    const char *package;
    /* An option among those given that it has nothing for, or NULL. */
    const char *(*lacks)(void);
    /* Adds the words that run the job in `options`, and may set variables. If the layout is empty,
     * the launcher chooses the hosts. */
    void (*translate)(strings *argv, const host_list *layout);
} launcher;

extern const launcher launcher_hydra, launcher_prterun, launcher_srun;

#endif
