/* The tool interface: the device's settings as control variables, and its counters as performance
 * variables. Its calls return bare MPI_T_ERR_ codes, and no error handler sees them. */
#ifndef SLUICE_MPIR_TOOL_H
#define SLUICE_MPIR_TOOL_H

#include "generated/tool.h"

/* MPID_Setting or MPIR_T_Counter. */
typedef const MPID_Variable *MPIR_T_List(int index);

/* The counters of collectives, and then the device's. */
MPIR_T_List MPIR_T_Counter;

/* Fails outside MPI_T_init_thread and MPI_T_finalize. */
int MPIR_T_Ready(void);

/* These three fail as MPIR_T_Ready does, and for an index or a name that is not in the list. */
int MPIR_T_Count(MPIR_T_List *list, int *count);
int MPIR_T_At(MPIR_T_List *list, int index, const MPID_Variable **variable);
int MPIR_T_Find(MPIR_T_List *list, const char *name, int *index);

/* Outputs that the caller may decline with NULL. A string is cut to the room in *length, which
 * then tells what was written, or with no room what is needed; both count the final zero. */
void MPIR_T_String_out(const char *string, char *buffer, int *length);
#define MPIR_T_OUT(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

void MPIR_T_Free_sessions(void);

#endif
