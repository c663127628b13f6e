/* mpiexec's own options, and what each does. */
#ifndef SLUICE_MPIEXEC_TABLE_H
#define SLUICE_MPIEXEC_TABLE_H

#include "mpiexec/options/use.h"

typedef struct option option;

/* Dies if there is none, and names the nearest. */
const option *option_find(const char *spelling, origin where);
bool option_takes_value(const option *found);
void option_apply(const option *found, use *given);

const char *without_dashes(const char *spelling);

#endif
