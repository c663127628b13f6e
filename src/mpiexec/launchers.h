/* The command lines of other launchers. */
#ifndef SLUICE_MPIEXEC_LAUNCHERS_H
#define SLUICE_MPIEXEC_LAUNCHERS_H

#include "mpiexec/hosts.h"

/* Each adds the words that run the job in `options`, and may set variables. `runs` has the hosts
 * in the order of the ranks, and is empty if the launcher is to choose. */
void translate_for_hydra(strings *argv, const host_list *runs);
void translate_for_prterun(strings *argv, const host_list *runs);
void translate_for_srun(strings *argv, const host_list *runs);

/* As one word for sh. The caller frees it. */
char *shell_quote(const char *word);

#endif
