/* The core of the abstract device interface: enough for an MPI's messages and datatypes.
 *
 * Rules for every call of the interface, unless it says otherwise:
 *  - An int result is MPID_SUCCESS or a code from MPID_Error. Outputs are set only on success.
 *  - Arguments are trusted: the layer above checks what users pass.
 *  - The caller holds the lock (see "Threads"), and the device keeps no pointer that it is given.
 */
#ifndef SLUICE_MPID_CORE_H
#define SLUICE_MPID_CORE_H

#include "mpid_types.h"
#include "mpir_process.h"

/* ---- Errors ---- */

/* A class's first 127 messages get codes from 128 to 16383, and its next eight million get long
 * ones; later messages are lost. The gaps are for the codes that MPI programs add. */
enum {
    MPID_LAST_SHORT_CODE = 16383,
    MPID_FIRST_LONG_CODE = 1 << 25,
    MPID_LAST_LONG_CODE = (1 << 30) - 1
};

/* Makes a code that carries an MPID_ERR_ class and a message, and never stands for another. The
 * device remembers the latest 512 messages. These three need neither MPID_Init nor the lock. */
int MPID_Error(int error_class, const char *format, ...)
    __attribute__((cold, noinline, format(printf, 2, 3)));
int MPID_Error_class(int code);
/* Copies the code's message to `text`. Returns false if it is no longer known. */
bool MPID_Error_text(int code, char *text, size_t size);

/* ---- Start and end ---- */

/* Reads the settings, joins the job and fills MPIR_Process. Calls nest, and the device can start
 * again after it has ended. */
int MPID_Init(void);
/* The last of the nested calls waits until the sends under way have left this process. A network
 * channel stays open until the process exits, and may there wait for the job's other ranks. */
int MPID_Finalize(void);
/* In place of that last call, when all ranks know that all of them make it: closes the channel. */
int MPID_Finalize_job(void);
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

/* ---- Registered memory ----
 * Registering prepares a buffer for repeated transfers with one rank of a communicator, or with
 * MPID_ANY_SOURCE: it is made known to that rank's channel, and locked if SLUICE_PIN says so. Only
 * that lock, or an RDMA card, faults its pages in. No byte changes. Buffers may repeat and overlap.
 * After a failure the buffer works as before, unregistered. */

/* What transfers will do to the buffer: one of the first two, or both. A caller that need not hear
 * of a bad address can add the third when registering, which spares the system calls that look. */
enum { MPID_MEM_READ = 1, MPID_MEM_WRITE = 2, MPID_MEM_UNCHECKED = 4 };

int MPID_Memory_register(void *buf, int len, MPID_Comm *comm, int rank, int rdwt);
int MPID_Memory_register_c(void *buf, size_t len, MPID_Comm *comm, int rank, int rdwt);
/* Undoes one successful call that had the same arguments; MPID_Comm_destroy undoes the rest.
 * Transfers under way are not disturbed, and the memory need not be mapped any more. */
int MPID_Memory_release(void *buf, size_t len, MPID_Comm *comm, int rank, int rdwt);

/* ---- Layouts ----
 * Offsets, strides and extents are in bytes, and may be negative. None of these needs MPID_Init. */

/* `count` elements from `offset` on, each `stride` after the last. */
typedef struct MPID_Block {
    ptrdiff_t offset, stride;
    size_t count;
    MPID_Layout *element; /* NULL for a byte */
} MPID_Block;

/* Compiles the blocks, in that order, into a layout whose elements are `extent` apart in a buffer.
 * Its size and offsets must fit a ptrdiff_t. It keeps alive the layouts that it is made of, so
 * each may be released at any time. Releasing NULL does nothing. */
int MPID_Layout_new(const MPID_Block *blocks, size_t count, ptrdiff_t extent, MPID_Layout **layout);
void MPID_Layout_release(MPID_Layout *layout);

/* Lists where the data's packed bytes lie, from `offset` on and in packed order, in at most
 * `capacity` spans, with neighbours joined. Returns how many, and sets `bytes` to their sum. Like
 * the packing calls, it needs no lock. */
struct iovec;
size_t MPID_Spans(const MPID_Data *data, size_t offset, struct iovec *spans, size_t capacity,
                  size_t *bytes);

/* ---- Packing ----
 * These move `length` bytes, starting `offset` bytes into the data's packed form. They keep no
 * state, so pieces may be taken in any order, and they need neither MPID_Init nor the lock. The
 * packed form is in host memory. They fail only if the data is on a GPU. */

int MPID_Pack(const MPID_Data *from, size_t offset, void *to, size_t length);
int MPID_Unpack(const MPID_Data *to, size_t offset, const void *from, size_t length);
/* Copies the first `length` packed bytes of one buffer to another. */
int MPID_Copy(const MPID_Data *to, const MPID_Data *from, size_t length);

#endif
