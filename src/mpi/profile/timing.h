/* Timing the call that a thread is in. The calls of a callback count as part of it. */
#ifndef SLUICE_MPIR_TIMING_H
#define SLUICE_MPIR_TIMING_H

#include "mpi/profile/sheet.h"

/* Around each call that is watched. `outer` is as in watch.h. */
void MPIR_Profile_enter(const MPIR_Call *outer);
void MPIR_Profile_leave(const MPIR_Call *outer);

/* These do nothing in a call that is not timed. */
void timing_add_bytes(uint64_t bytes);
void timing_add_arrow_end(event_kind kind, uint64_t message);
void timing_end_call(void);
/* The function for MPID_Idle_observer_set. */
void timing_note_idle(const MPID_Awaited *awaited, uint64_t ns);

#endif
