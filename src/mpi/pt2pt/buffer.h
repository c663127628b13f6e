/* The buffers that buffered sends copy their messages to. */
#ifndef SLUICE_MPIR_BUFFER_H
#define SLUICE_MPIR_BUFFER_H

#include "mpi/core/object.h"

/* The process, a communicator and a session each have a slot for one, NULL if none is attached. */
typedef struct MPIR_Buffer MPIR_Buffer;
extern MPIR_Buffer *MPIR_process_buffer;

/* MPI_Buffer_attach and its kin, on any slot. Flushing an empty slot does nothing. */
int MPIR_Slot_attach(MPIR_Buffer **slot, void *memory, MPI_Count size);
int MPIR_Slot_detach(MPIR_Buffer **slot, void *memory_address, MPI_Count *size);
int MPIR_Slot_flush(MPIR_Buffer **slot);
int MPIR_Slot_iflush(MPIR_Buffer **slot, void *owner, MPIR_Request **request);
/* Flushes and detaches whatever is there, when the slot's owner is freed or finalized. */
int MPIR_Slot_clear(MPIR_Buffer **slot);

/* Copies the message to the communicator's buffer, its session's or the process's, and starts it.
 */
int MPIR_Buffer_send(const MPID_Data *data, int dest, int tag, MPIR_Comm *comm);

#endif
