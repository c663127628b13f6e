/* Copying from and to a neighbour's own memory, through the kernel (cross-memory attach). */
#ifndef SLUICE_KERNEL_COPY_H
#define SLUICE_KERNEL_COPY_H

#include "mpid/node/node.h"

/* Lets the neighbours do so with ours. */
void kernel_copy_allow(void);
/* Whether the kernel allows it, both ways. */
bool kernel_copy_works(int neighbour);

typedef enum copy_direction { COPY_FROM_THERE, COPY_TO_THERE } copy_direction;

/* Returns 0 or an errno. */
int kernel_copy(int neighbour, copy_direction direction, uint64_t there, void *here, size_t length);

#endif
