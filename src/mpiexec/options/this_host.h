/* Which of the hosts that a user names are this machine. */
#ifndef SLUICE_MPIEXEC_THIS_HOST_H
#define SLUICE_MPIEXEC_THIS_HOST_H

#include "mpiexec/options/hosts.h"

/* Judged by the name alone, since a lookup can hang. */
bool host_is_local(const char *name);
size_t hosts_count_local(const host_list *hosts);

#endif
