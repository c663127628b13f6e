/* Copying from and to a neighbour's own memory, through the kernel (cross-memory attach). */
#ifndef SLUICE_KERNEL_COPY_H
#define SLUICE_KERNEL_COPY_H

#include "mpid/node/node.h"

/* Lets the neighbours do so with ours. */
void kernel_copy_allow(void);
/* Whether it is worth trying. After a failure the answer is no. */
bool kernel_copy_works(int neighbour);
bool kernel_copy_from(int neighbour, uint64_t there, void *here, size_t length);
bool kernel_copy_to(int neighbour, uint64_t there, const void *here, size_t length);

#endif
