/* What this process knows of its job. The device fills it in MPID_Init. */
#ifndef SLUICE_MPIR_PROCESS_H
#define SLUICE_MPIR_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

enum { MPIR_ATTR_UNSET = -32766 };

/* The values of the predefined attributes. Ranks are in the device's terms. */
typedef struct MPIR_Predefined_attrs {
    int appnum; /* or MPIR_ATTR_UNSET */
    int host;
    int io;
    int lastusedcode; /* the layer above keeps this one up to date */
    int tag_ub;
    int universe_size; /* or MPIR_ATTR_UNSET */
    int wtime_is_global;
} MPIR_Predefined_attrs;

typedef struct MPIR_Process_info {
    int rank, size;
    bool spawned;
    bool crowded;           /* this node has more of the job's ranks than CPUs for them */
    uint64_t world_context; /* a run of context ids that all the job's ranks know */
    MPIR_Predefined_attrs attrs;
} MPIR_Process_info;

extern MPIR_Process_info MPIR_Process;

#endif
