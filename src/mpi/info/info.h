/* Info objects. MPIR_Info_create, MPIR_Info_set and MPIR_Info_dup make one for the program. */
#ifndef SLUICE_MPIR_INFO_H
#define SLUICE_MPIR_INFO_H

#include "generated/info.h"

void MPIR_Info_set_up(void);

/* An empty one, of which the caller has the only reference; or NULL. */
MPIR_Info *MPIR_Info_new(void);
/* Sets every key of `from` in `to`. */
int MPIR_Info_merge(MPIR_Info *to, const MPIR_Info *from);

/* These two accept NULL for `info`. A value is NULL if unset, and lives until its key changes. */
const char *MPIR_Info_value(const MPIR_Info *info, const char *key);
/* Whether the value is "true"; `otherwise` if it is neither that nor "false". */
bool MPIR_Info_flag(const MPIR_Info *info, const char *key, bool otherwise);

/* Gives a string as the calls with a length in and out do: at most *size bytes with the final
 * zero, and then in *size the room that all of it needs. */
void MPIR_String_out(const char *string, char *buffer, int *size);

#endif
