/* Info objects. MPIR_Info_create, MPIR_Info_set and MPIR_Info_dup make one for the program. */
#ifndef SLUICE_MPIR_INFO_H
#define SLUICE_MPIR_INFO_H

#include "generated/info.h"

void MPIR_Info_set_up(void);

/* An empty one, of which the caller has the only reference; or NULL. */
MPIR_Info *MPIR_Info_new(void);
/* Makes one for the program, which `fill` (if not NULL) fills with facts about `subject`. */
int MPIR_Info_make(int (*fill)(MPIR_Info *, const void *), const void *subject, MPIR_Info **info);

int MPIR_Info_set_number(MPIR_Info *info, const char *key, long long number);
/* Sets mpi_memory_alloc_kinds, which sessions, communicators, windows and files all report. */
int MPIR_Info_set_memory_kinds(MPIR_Info *info);
/* What a list such as mpi_assert_memory_alloc_kinds names: only host memory, GPU memory too, or
 * some kind that is not supported. */
typedef enum MPIR_Memory_kinds {
    MPIR_HOST_KINDS,
    MPIR_GPU_KINDS,
    MPIR_UNSUPPORTED_KINDS
} MPIR_Memory_kinds;
MPIR_Memory_kinds MPIR_Judge_memory_kinds(const char *kinds);
/* Sets every key of `from`, which may be NULL, in `to`. */
int MPIR_Info_merge(MPIR_Info *to, const MPIR_Info *from);

/* These three accept NULL for `info`. A value is NULL if unset, and lives until its key changes. */
const char *MPIR_Info_value(const MPIR_Info *info, const char *key);
/* Whether the value is "true"; `otherwise` if it is neither that nor "false". */
bool MPIR_Info_flag(const MPIR_Info *info, const char *key, bool otherwise);
/* The value as a number in that base; -1 if it is unset, or is no number. */
long long MPIR_Info_number(const MPIR_Info *info, const char *key, int base);

/* Gives a string as the calls with a length in and out do: at most *size bytes with the final
 * zero, and then in *size the room that all of it needs. */
void MPIR_String_out(const char *string, char *buffer, int *size);

#endif
