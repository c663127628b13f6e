/* The abstract device interface: all that an MPI layer may ask of the device.
 *
 * Rules for every call, unless it says otherwise:
 *  - An int result is MPID_SUCCESS or a code from MPID_Error. Outputs are set only on success.
 *  - Arguments are trusted: the layer above checks what users pass.
 *  - The caller holds the lock (see "Threads"), and the device keeps no pointer that it is given.
 */
#ifndef SLUICE_MPID_H
#define SLUICE_MPID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mpid_types.h"
#include "mpir_process.h"

/* ---- Errors ---- */

/* Makes a code, from 128 to 16383, that carries an MPID_ERR_ class and a message. The device
 * remembers the latest 127 messages. These three need neither MPID_Init nor the lock. */
int MPID_Error(int error_class, const char *format, ...)
    __attribute__((cold, noinline, format(printf, 2, 3)));
int MPID_Error_class(int code);
/* Copies the code's message to `text`. Returns false if it is no longer known. */
bool MPID_Error_text(int code, char *text, size_t size);

/* ---- Start and end ---- */

/* Reads the settings, joins the job and fills MPIR_Process. Calls nest, and the device can start
 * again after it has ended. */
int MPID_Init(void);
/* The last of the nested calls waits until the sends under way have left this process. */
int MPID_Finalize(void);
/* Ends the whole job with `status`, after printing `message`. Works at any time. */
_Noreturn void MPID_Abort(int status, const char *message);

/* ---- Threads ----
 * One recursive lock guards the device and, if it likes, the layer above. The device lets go of it
 * while a thread waits. Until threads are enabled MPID_Lock and MPID_Unlock do nothing. */

/* Take and drop the lock whether or not threads are enabled, even before MPID_Init. */
void MPID_Lock_always(void);
void MPID_Unlock_always(void);
/* For the rest of the process's life. Call it between MPID_Lock_always and MPID_Unlock_always. */
void MPID_Threads_enable(void);
extern bool MPID_threads_enabled;
#define MPID_Lock() (MPID_threads_enabled ? MPID_Lock_always() : (void)0)
#define MPID_Unlock() (MPID_threads_enabled ? MPID_Unlock_always() : (void)0)
/* Let other threads in around a blocking system call or a user's callback. */
int MPID_Lock_suspend(void);
void MPID_Lock_resume(int depth);

/* ---- Peers and communicators ----
 * A peer is a process, known by a small number. The job's own ranks are peers 0 to size - 1. */

MPID_Name MPID_Peer_name(int peer);
/* The peer of that name, or -1 if it is of another job and has not been added. */
int MPID_Peer_find(MPID_Name name);
/* Equal for two peers exactly when they share memory; every process gets the same answer. */
uint64_t MPID_Peer_node(int peer);
/* Gives the bytes by which a process of another job can add this one. The caller frees them. */
int MPID_Address(void **address, size_t *length);
/* Adds a peer, or finds it again. Both sides must have added each other before either sends. */
int MPID_Peer_add(const void *address, size_t length, int *peer);

/* Returns the first of MPID_CONTEXT_RUN consecutive context ids that nobody has used or will use.
 * One member of a new communicator calls it and tells the others. */
uint64_t MPID_Context_new(void);
/* Fills a communicator in the caller's memory; no message is sent. `peers` maps the `remote_size`
 * ranks that can be addressed, and stays the caller's: it must live as long as the communicator. */
void MPID_Comm_init(MPID_Comm *comm, uint64_t context, int rank, int remote_size, const int *peers);
/* Ends a communicator that has no request under way and no attribute left. */
void MPID_Comm_destroy(MPID_Comm *comm);

/* ---- Messages ----
 * Tags from 0 up are the program's. Tags below MPID_ANY_TAG are for the layer above, and no
 * wildcard matches them. A rank may be MPID_PROC_NULL, which completes at once. */

/* Return once the buffer is the caller's again. A message longer than the buffer fills it and
 * gives MPID_ERR_TRUNCATE; `status` is set even then. */
int MPID_Send(const MPID_Data *data, int dest, int tag, MPID_Comm *comm);
int MPID_Recv(const MPID_Data *data, int source, int tag, MPID_Comm *comm, MPID_Status *status);

/* Carries out a standard send if that takes no request and no waiting; otherwise does nothing. */
bool MPID_Send_now(const MPID_Data *data, int dest, int tag, const MPID_Comm *comm);

/* Start an operation in the caller's `request`, which may be done on return; errors come in its
 * status. Until it is done the request must not move, and the buffer, its layout and the
 * communicator must live. `data` itself is copied. */
void MPID_Isend(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                MPID_Request *request);
void MPID_Irecv(const MPID_Data *data, int source, int tag, MPID_Comm *comm, MPID_Request *request);

/* The same in two steps: prepare once, then start whenever the request is not under way. Transfers
 * use the memory that was registered, for this communicator and rank, when it was prepared. */
void MPID_Send_init(const MPID_Data *data, int dest, int tag, MPID_Comm *comm, MPID_Send_mode mode,
                    MPID_Request *request);
void MPID_Recv_init(const MPID_Data *data, int source, int tag, MPID_Comm *comm,
                    MPID_Request *request);
void MPID_Start(MPID_Request *request);

/* Looks for a message that has arrived, without making progress. With `claimed` it takes the
 * message out of matching, and the caller owes one MPID_Imrecv for it. `source` is a real rank or
 * the wildcard; if that peer has failed, the answer is true with the error in `status`. */
bool MPID_Probe(int source, int tag, MPID_Comm *comm, MPID_Status *status, MPID_Message **claimed);
void MPID_Imrecv(const MPID_Data *data, MPID_Message *message, MPID_Request *request);

/* Withdraws an unmatched receive, or an unmatched send that is not yet done. The request becomes
 * done either way, and its status tells which. */
void MPID_Cancel(MPID_Request *request);

/* Has progress call `on_done`, once, when the request is done (or now is); the request must live
 * until then. Like a hook, it may start operations and free the request, but never waits. */
void MPID_Request_notify(MPID_Request *request, void (*on_done)(MPID_Request *));
/* For operations that the layer above carries out itself: makes a request under way, with an
 * empty status, and later done. Waiting and notifying then work as for any other. */
void MPID_Request_begin(MPID_Request *request);
void MPID_Request_complete(MPID_Request *request);

/* ---- Progress ---- */

/* Moves everything on as far as it goes without waiting. With more ranks than CPUs it gives the
 * CPU away when there was nothing to do. */
void MPID_Progress(void);
/* Makes progress until `is_over` says so, spinning, then yielding, then sleeping. What it tests
 * may change only by progress, by another thread that holds the lock, or by a peer that then calls
 * MPID_Wake. `comm`, which may be NULL, gives the manner of waiting. Fails only if the launcher is
 * gone. */
int MPID_Wait_until(bool (*is_over)(void *), void *argument, const MPID_Comm *comm);
/* Waits until the request is done, and returns the error in its status. */
int MPID_Wait(MPID_Request *request);
/* Progress calls a hook, which stays in the caller's memory, until it is removed. A hook may remove
 * itself and add others. */
void MPID_Hook_add(MPID_Hook *hook);
void MPID_Hook_remove(MPID_Hook *hook);

/* ---- Memory that a node shares ---- */

/* Zeroed, page-aligned memory that peers on this node can map by `key`. Free it only when none of
 * them will touch it again. */
int MPID_Shared_alloc(size_t bytes, void **memory, uint64_t *key);
void MPID_Shared_free(void *memory, size_t bytes, uint64_t key);
int MPID_Shared_map(uint64_t key, size_t bytes, void **memory);
void MPID_Shared_unmap(void *memory, size_t bytes);
/* After a store to shared memory, wakes the communicator's `rank` (or, for MPID_ANY_SOURCE, all
 * its ranks on this node) if it sleeps. Costs one load when nobody on the node does. */
void MPID_Wake(const MPID_Comm *comm, int rank);

/* Memory for message buffers: between large blocks of it, a node's ranks copy each byte once.
 * `alignment` is 0 or a power of two. A forked child gets a private copy. */
int MPID_Alloc_mem(size_t bytes, size_t alignment, void **memory);
void MPID_Free_mem(void *memory);

/* ---- Packing ----
 * These move `length` bytes, starting `offset` bytes into the data's packed form. They keep no
 * state, so pieces may be taken in any order, and they need neither MPID_Init nor the lock. */

void MPID_Pack(const MPID_Data *from, size_t offset, void *to, size_t length);
void MPID_Unpack(const MPID_Data *to, size_t offset, const void *from, size_t length)
    __attribute__((noinline));
/* Copies the first `length` packed bytes of one buffer to another. */
void MPID_Copy(const MPID_Data *to, const MPID_Data *from, size_t length);

#include "mpid_attr.h"
#include "mpid_launch.h"
#include "mpid_layout.h"
#include "mpid_memory.h"

#endif
