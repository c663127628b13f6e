/* Context ids, for people. */
#ifndef SLUICE_COMM_H
#define SLUICE_COMM_H

#include "include/mpid.h"

/* Writes a short label that is the same in every rank of the job. */
void comm_label(uint64_t context, char *text, size_t size);

#endif
