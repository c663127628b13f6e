/* Which buffers are in memory from MPID_Alloc_mem. */
#ifndef SLUICE_ALLOC_MEM_H
#define SLUICE_ALLOC_MEM_H

#include "include/mpid.h"

/* The key by which neighbours can reach the buffer in the heap, or 0. */
uint64_t alloc_mem_key(const MPID_Data *data);
/* Gives back the freed blocks that are kept for reuse. */
void alloc_mem_trim(void);

#endif
