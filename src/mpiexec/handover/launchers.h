/* The command lines of other launchers. */
#ifndef SLUICE_MPIEXEC_LAUNCHERS_H
#define SLUICE_MPIEXEC_LAUNCHERS_H

#include "mpiexec/options/hosts.h"

/* Each adds the words that run the job in `options`, and may set variables. If the layout is
 * empty, the launcher chooses the hosts. */
void translate_for_hydra(strings *argv, const host_list *layout);
void translate_for_prterun(strings *argv, const host_list *layout);
void translate_for_srun(strings *argv, const host_list *layout);

/* As one word for sh. The caller frees it. */
char *shell_quote(const char *word);

#endif
