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

/* Waits until all that was sent to the communicator's peers of other jobs has reached them. If a
 * barrier follows, the jobs can then end without each other's help. */
int MPID_Comm_flush(const MPID_Comm *comm);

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
/* Keeps the CPU until `is_over` says so, or for as long as a few context switches take, and makes
 * no progress. On a crowded node, try it first if the awaited ranks have other CPUs. */
void MPID_Spin_until(bool (*is_over)(void *), void *argument);
/* Waits until the request is done, and returns the error in its status. */
int MPID_Wait(MPID_Request *request);
/* For waits on shared memory, which no failed request would end. The first costs one load, and
 * turns true by progress. The second gives the error that names a dead peer, or MPID_SUCCESS. It
 * may miss a recent death; but a peer on this node that it calls dead will never store again. */
bool MPID_Any_peer_has_failed(void);
int MPID_Peer_death(int peer);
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

/* Has each fork give the child a copy of these pages of shared memory, as if they were private.
 * `key` is that of their first. Remove it before unmapping them; removing NULL does nothing. */
typedef struct MPID_Snapshot MPID_Snapshot;
int MPID_Snapshot_add(void *memory, size_t bytes, uint64_t key, MPID_Snapshot **snapshot);
void MPID_Snapshot_remove(MPID_Snapshot *snapshot);

/* Memory for message buffers: between large blocks of it, a node's ranks copy each byte once.
 * `alignment` is 0 or a power of two. A forked child has a snapshot of it. */
int MPID_Alloc_mem(size_t bytes, size_t alignment, void **memory);
void MPID_Free_mem(void *memory);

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

/* ---- Remote memory ----
 * Put and get need no call at the target on a node, nor across a network that has RDMA. */

typedef struct MPID_Exposure MPID_Exposure;
typedef struct MPID_Remote MPID_Remote;

/* Registers memory for access by the communicator's ranks, and gives the bytes that they need for
 * it, which live as long as the exposure. End it before the memory or the communicator goes. */
int MPID_Expose(void *base, size_t bytes, MPID_Comm *comm, MPID_Exposure **exposure,
                const void **key, size_t *key_length);
void MPID_Exposure_end(MPID_Exposure *exposure);
/* Makes `rank`'s exposed memory reachable. MPID_ERR_UNSUPPORTED_OPERATION means that neither the
 * kernel nor the channel can do it, and that messages must serve. Flush before closing. */
int MPID_Remote_open(const void *key, MPID_Comm *comm, int rank, MPID_Remote **remote);
void MPID_Remote_close(MPID_Remote *remote);
/* Start a transfer, `offset` bytes into the exposed memory. Transfers are in no order, and the
 * local buffer is the device's, until MPID_Flush has waited for them to end at both sides. */
int MPID_Put(MPID_Remote *to, size_t offset, const void *from, size_t length);
int MPID_Get(MPID_Remote *from, size_t offset, void *to, size_t length);
int MPID_Flush(MPID_Remote *remote);
/* Starts what MPID_Flush will wait for, so that the round trips to several peers overlap. */
void MPID_Flush_begin(MPID_Remote *remote);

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
 * state, so pieces may be taken in any order, and they need neither MPID_Init nor the lock. */

void MPID_Pack(const MPID_Data *from, size_t offset, void *to, size_t length);
void MPID_Unpack(const MPID_Data *to, size_t offset, const void *from, size_t length)
    __attribute__((noinline));
/* Copies the first `length` packed bytes of one buffer to another. */
void MPID_Copy(const MPID_Data *to, const MPID_Data *from, size_t length);

/* ---- Attributes ----
 * An object keeps its attributes in an `MPID_Attr *`, NULL at first. The calls take that list and
 * the `object` to show to callbacks. Callbacks may use any attribute call, and an error that one
 * returns is passed on. A keyval is an int from MPID_KEYVAL_QOS up. */

typedef enum MPID_Attr_kind { MPID_ATTR_COMM, MPID_ATTR_DATATYPE, MPID_ATTR_WIN } MPID_Attr_kind;

/* Either may be NULL. A copy is made only if the first sets *is_copied. */
typedef int MPID_Attr_copier(void *object, int keyval, void *state, void **value, bool *is_copied);
typedef int MPID_Attr_deleter(void *object, int keyval, void *state, void *value);

/* The callbacks get a copy of the `state_size` bytes at `state`. */
int MPID_Keyval_create(MPID_Attr_kind kind, MPID_Attr_copier *copier, MPID_Attr_deleter *deleter,
                       const void *state, size_t state_size, int *keyval);
/* Fails unless the keyval exists and is of that kind. The calls below trust theirs. */
int MPID_Keyval_check(MPID_Attr_kind kind, int keyval);
/* The keyval lives on until its last attribute is deleted, and may be freed again till then. */
int MPID_Keyval_free(int keyval);

bool MPID_Attr_get(const MPID_Attr *list, int keyval, void **value);
/* Deletes any earlier value first. An attribute whose deleter fails stays. */
int MPID_Attr_set(MPID_Attr **list, void *object, int keyval, void *value);
int MPID_Attr_delete(MPID_Attr **list, void *object, int keyval);
/* Deletes all, the last one set first, and stops at the first failure. */
int MPID_Attr_clear(MPID_Attr **list, void *object);
/* Fills a duplicate's empty list. After a failure the caller clears it. */
int MPID_Attr_copy(MPID_Attr *const *list, void *object, MPID_Attr **copies);

/* Fortran's attributes are integers. Once a value that was cast from one is marked so, it is shown
 * by its address, except to the callbacks of a keyval that uses integers. */
void MPID_Attr_mark_integer(MPID_Attr *list, int keyval);
bool MPID_Attr_is_integer(const MPID_Attr *list, int keyval);
void MPID_Keyval_use_integers(int keyval);

/* The device's own keyval, for communicators. Its value is an MPID_Qos cast to a pointer. */
enum { MPID_KEYVAL_QOS = 4096 };

/* A device that acts on attributes defines these macros, and the layer above calls those that are
 * defined: before a value is set (an error refuses it), after MPID_Attr_delete, and after
 * MPID_Attr_copy. */
#define MPID_Dev_comm_attr_set_hook(comm, keyval, value) MPID_Qos_set(comm, keyval, value)
#define MPID_Dev_comm_attr_delete_hook(comm, keyval) MPID_Qos_delete(comm, keyval)
#define MPID_Dev_comm_attr_copy_hook(comm, duplicate) MPID_Qos_copy(comm, duplicate)
int MPID_Qos_set(MPID_Comm *comm, int keyval, void *value);
void MPID_Qos_delete(MPID_Comm *comm, int keyval);
void MPID_Qos_copy(const MPID_Comm *comm, MPID_Comm *duplicate);

/* ---- The launcher ----
 * Calls that ask the launcher let go of the lock while they wait. What it cannot do at all gives
 * MPID_ERR_UNSUPPORTED_OPERATION, except that a spawn always fails with MPID_ERR_SPAWN. */

/* All but `command` and `size` may be NULL. */
typedef struct MPID_Program {
    const char *command;
    char *const *arguments; /* those after the command, ended by NULL */
    int size;
    const char *directory; /* by default the caller's working directory */
    const char *path;      /* directories to look in before PATH, separated by ':' */
    const char *variables; /* NAME=VALUE lines */
    const char *host;
    const char *block; /* the resource block to run in */
} MPID_Program;

/* One process calls it to start the programs as a new job. Their ranks have MPIR_Process.spawned
 * set, and MPID_Parent_port gives them `port`. */
int MPID_Spawn(const MPID_Program *programs, int count, const char *port);
int MPID_Parent_port(char *port, size_t size);

/* The name service of the launcher's jobs. Looking up a service that is not there gives
 * MPID_ERR_NAME; unpublishing one, or publishing one twice, gives MPID_ERR_SERVICE. */
int MPID_Publish(const char *service, const char *port);
int MPID_Lookup(const char *service, char *port, size_t size);
int MPID_Unpublish(const char *service);

/* ---- Resource blocks ----
 * Directives and the types of units have PMIx's values, which mpi-ext.h names. */

enum { MPID_MAX_UNITS = 16 };

typedef struct MPID_Unit {
    uint64_t type;
    size_t count;
} MPID_Unit;

typedef struct MPID_Block_change {
    int directive;
    const char *name;
    const MPID_Unit *units;
    size_t unit_count;
    const char *const *info; /* a key, its value, the next key, ..., ended by NULL; or NULL */
} MPID_Block_change;

/* Asks the launcher to make the change. With a `request` it does not wait: on success the request
 * is under way, and its status will have the outcome. */
int MPID_Block_apply(const MPID_Block_change *change, MPID_Request *request);
int MPID_Block_query(const char *name, MPID_Unit units[MPID_MAX_UNITS], size_t *unit_count);
/* The name of the block that a rank of this job runs in, or NULL. It is never freed. */
const char *MPID_Block_of(int rank);

/* ---- Hardware ---- */

/* hwloc's names for the levels of a node, from the outermost at depth 0 ("Machine", "Package",
 * "NUMANode", ..., "Core", "PU"), and then NULL. */
const char *MPID_Hardware_level(int depth);
/* A number, unique on this node, for the object of that level which this process is bound inside;
 * or -1 if it may run in several, or there are none. */
int MPID_Hardware_object(int depth);

/* ---- Settings and counters ----
 * Both are numbered from 0. These calls need the lock, but not MPID_Init. */

enum { MPID_MAX_SETTING = 4096 }; /* the size of the longest text, with its final zero */

typedef enum MPID_Variable_kind {
    MPID_VARIABLE_FLAG,   /* bool */
    MPID_VARIABLE_NUMBER, /* int */
    MPID_VARIABLE_SIZE,   /* size_t, in bytes */
    MPID_VARIABLE_TIME,   /* uint64_t, in nanoseconds */
    MPID_VARIABLE_TEXT,   /* const char * */
    MPID_VARIABLE_COUNT,  /* uint64_t that only grows */
    MPID_VARIABLE_LEVEL   /* uint64_t that rises and falls */
} MPID_Variable_kind;

typedef struct MPID_Variable {
    const char *name, *help;
    MPID_Variable_kind kind;
    const void *value;
    const char *fallback; /* a setting's default, as it is written */
} MPID_Variable;

/* Return NULL past the last. */
const MPID_Variable *MPID_Setting(int index);
const MPID_Variable *MPID_Counter(int index);

/* The rest are for a device that is not running. This takes the settings from the environment, as
 * MPID_Init will; with `warns` it prints a warning for each SLUICE_ variable that is unknown. */
int MPID_Settings_read(bool warns);
/* Gives a setting a value, written as in the environment, that wins over the environment's. */
int MPID_Setting_override(int index, const char *text);
/* Tries the network channel that the settings name, and writes a line for people about it. */
int MPID_Network_describe(char *text, size_t size);

#endif
