/* Which buffers are in memory from MPID_Alloc_mem. */
#ifndef SLUICE_ALLOC_MEM_H
#define SLUICE_ALLOC_MEM_H

#include "include/mpid.h"

/* The key by which peers on the node can reach the request's buffer, or 0. A persistent one
 * remembers the answer for as long as no block is made or freed. */
uint64_t alloc_mem_key(MPID_Request *request);
/* Gives back the freed blocks that are kept for reuse. */
void alloc_mem_trim(void);

#endif
