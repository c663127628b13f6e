/* What the files of the client share. */
#ifndef SLUICE_PMI_CLIENT_H
#define SLUICE_PMI_CLIENT_H

#include "pmi/backend.h"
#include "util/basics.h"

/* Takes the client's lock and returns the back end; or, before pmi_init, fails and returns NULL. */
const pmi_backend *pmi_lock(void);
/* The same without the lock, which a request holds for as long as it waits for its answer. */
const pmi_backend *pmi_current_backend(void);
/* Releases the lock, and returns `status`. */
int pmi_unlock(int status);

/* Fails a call that `backend` lacks. `what` completes "cannot ...". */
int pmi_refuse(const pmi_backend *backend, const char *what);
int pmi_out_of_memory(void);

/* Finds and opens the back end that the environment names. */
int pmi_choose_backend(const pmi_backend **backend);

void pmi_buffer_as_on_a_terminal(const pmi_backend *backend);

/* Makes a memfd on the first rank of each node, and passes it to the others. Collective. */
int pmi_share_node_memory(const pmi_job *job, int *fd);

/* Lets requests be accepted again after pmi_progress_stop. */
void pmi_progress_resume(void);

#endif
