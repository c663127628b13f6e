/* Waits until all that was sent to the communicator's peers of other jobs has reached them. If a
 * barrier follows, the jobs can then end without each other's help. */
int MPID_Comm_flush(const MPID_Comm *comm);

/* ---- Registered memory ----
 * Registering prepares a buffer for repeated transfers with one rank of a communicator, or with
 * MPID_ANY_SOURCE: its pages are faulted in, made known to that rank's channel, and locked if
 * SLUICE_PIN says so. No byte changes. Buffers may repeat and overlap. After a failure the buffer
 * works as before, unregistered. */

/* What transfers will do to the buffer: one of these, or both. */
enum { MPID_MEM_READ = 1, MPID_MEM_WRITE = 2 };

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
