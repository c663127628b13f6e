/* The numbers and names that ranks and mpiexec both use. The numbers are those of PMIx. */
#ifndef SLUICE_WIRE_TERMS_H
#define SLUICE_WIRE_TERMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Statuses. */
enum {
    PMI_OK = 0,
    PMI_ERROR = -1,
    PMI_ERR_EXISTS = -11,
    PMI_ERR_TIMEOUT = -24,
    PMI_ERR_UNREACH = -25, /* there is no server, or no longer */
    PMI_ERR_BAD_PARAM = -27,
    PMI_ERR_RESOURCE_BUSY = -28,
    PMI_ERR_OUT_OF_RESOURCE = -29,
    PMI_ERR_INIT = -31, /* the client is not initialized */
    PMI_ERR_NOMEM = -32,
    PMI_ERR_NOT_FOUND = -46,
    PMI_ERR_NOT_SUPPORTED = -47,
    PMI_ERR_NOT_AVAILABLE = -64, /* progress has stopped */
    PMI_ERR_JOB_ABORTED = -182,
};

/* Set by our mpiexec where a rank's output should be written line by line, though it is a pipe. */
#define PMI_LINES_VARIABLE "PMI_SLUICE_LINES"

/* ---- Resource blocks ---- */

enum {
    PMI_BLOCK_DEFINE = 1,
    PMI_BLOCK_EXTEND = 2,
    PMI_BLOCK_REMOVE = 3,
    PMI_BLOCK_DELETE = 4,
    PMI_BLOCK_EXTERNAL = 128, /* from here up, the meaning is the server's */
};

enum {
    PMI_UNIT_GPU = 0x2,
    PMI_UNIT_NETWORK = 0x4,
    PMI_UNIT_MEMORY = 0x40, /* counted in bytes */
    PMI_UNIT_CORE = 0x80,
    PMI_UNIT_HWT = 0x100,
    PMI_UNIT_CPU = 0x200, /* a package */
};

enum { PMI_MAX_BLOCK_NAME = 64 /* with the final NUL */, PMI_MAX_UNITS = 16 };

typedef struct pmi_unit {
    uint64_t type;
    size_t count;
} pmi_unit;

enum { PMI_ALLOC_NEW = 1, PMI_ALLOC_RELEASE = 3 };

#endif
