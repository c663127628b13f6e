/* The ucx channel: packets as UCX active messages.
 *
 * There is one UCX context, `ucx`, and a ucx_worker for each of the device's endpoints. Workers
 * share only the registered memory of region.c and the thread of courier.c.
 *
 * A packet travels in one of four forms, which send.c chooses:
 *
 *                  message header    message data
 *     copied       none              label, head, data    small, or the data does not stay
 *     zero-copy    label, head       the caller's data    borrowed until it has left
 *     rendezvous   label, head       UCX's rendezvous     awaited; goes straight to its `place`
 *     offer        label, head       UCX's rendezvous     RDMA; read once the device says where to
 *
 * A bundle is several copied packets in one message. UCX promises no order, so the label has a
 * sequence number. A rendezvous uses none up, so that nothing waits behind it.
 *
 * UCX's callbacks may run in the courier's thread, so they only note what has happened. All calls
 * of the device's host come from `poll`, but for those that `send` and `connect` make. */
#ifndef SLUICE_UCX_H
#define SLUICE_UCX_H

#include <pthread.h>
#include <stdatomic.h>
#include <ucp/api/ucp.h>

#include "mpid/channel.h"
#include "util/basics.h"
#include "util/list.h"
#include "util/table.h"

enum { UCX_PACKET_ID, UCX_OFFER_ID, UCX_FAREWELL_ID, UCX_ID_COUNT };

/* With an RDMA card, UCX is set to copy anything shorter than this. It would register longer data
 * by itself, and fail if it cannot, so that is only ever passed with a handle. */
enum { UCX_LEAST_ZERO_COPY = 16 * KIB };
/* A long transfer has two long pieces in flight, or 32 short ones, so that a small message gets
 * between. A piece's load is its length, but at least UCX_LEAST_LOAD. */
enum {
    UCX_LONG_PIECE = 4 * MIB,
    UCX_MOST_LOAD = 2 * UCX_LONG_PIECE,
    UCX_LEAST_LOAD = UCX_MOST_LOAD / 32
};
/* Keeps the data of different threads apart. Processors fetch cache lines in pairs. */
enum { UCX_ALIGNMENT = 2 * CACHE_LINE };

typedef struct ucx_label {
    MPID_Name sender;
    uint32_t sequence;
    uint8_t kind, head_size;
    uint16_t bundled; /* in a bundle, the length of the data; otherwise 0 */
} ucx_label;

typedef struct ucx_header {
    ucx_label label;
    char head[CHANNEL_HEAD_MAX]; /* only `head_size` bytes travel */
} ucx_header;

/* What the channel needs to know of one of UCX's transports. */
typedef struct ucx_transport {
    const char *prefix; /* of its names */
    size_t piece;       /* fits one of its segments; UCX would gather more in a buffer of its own */
    bool is_card;       /* it pins the memory that it moves */
    bool has_rdma;
    bool is_silent; /* it never signals the worker's descriptor */
    /* From this job size on UCX chooses it, but without RDMA if it must report dead peers. */
    int reports_cost_rdma_from;
} ucx_transport;

/* The courier may use a worker while it holds the lease. See courier.c. */
typedef struct ucx_lease {
    pthread_mutex_t mutex; /* guards the next three lines, and during a lease the whole worker */
    bool is_granted;       /* only the device's side writes it, and so reads it unlocked */
    uint64_t grants, polls_at_grant;
    uint64_t seen_grants, seen_polls; /* the courier's, from its last visit */
    /* The device's side alone uses the rest. */
    uint64_t polls;
    int depth;     /* of UCX_ENTER */
    bool is_armed; /* the device will wait on the descriptor; a courier would take its events */
} ucx_lease;

typedef struct ucx_worker {
    _Alignas(UCX_ALIGNMENT) ucp_worker_h ucp;
    struct ucx_worker *next;
    enum {
        UCX_OPEN,
        UCX_DRAINING, /* packets still pass, but other ranks may be disconnecting already */
        UCX_CLOSING
    } stage;
    pointer_table links;          /* by peer; NULL for one that has had no packet */
    struct ucx_link *newest_link; /* all links, through their `older` */
    bool is_polling;              /* only then may a message be delivered */
    bool has_new_fault;
    bool may_buffer_sends; /* UCX may complete a send while it still holds a part of the data */
    size_t urgent_operations;
    MPID_Link finished_operations, remotes, busy_remotes;
    struct {
        struct ucx_link *link;
        unsigned length;
        struct ucx_bundle *bundle; /* being filled, or NULL */
    } burst;
    struct {
        MPID_Link messages;
        size_t bytes;
        bool has_dropped_one;
    } held;
    ucx_lease lease;
    struct ucx_handler {
        struct ucx_worker *worker;
        unsigned id;
    } handlers[UCX_ID_COUNT];
    int wakeup_descriptor;
    struct ucx_address *address;
} ucx_worker;

typedef struct __attribute__((packed)) ucx_address {
    uint32_t length; /* of all of it; UCX would read past the end of a truncated one */
    uint8_t reports_cost_rdma;
    char ucp[];
} ucx_address;

/* All that a worker knows of a peer, from the first packet in either direction. */
typedef struct ucx_link {
    _Alignas(UCX_ALIGNMENT) ucx_worker *worker;
    struct ucx_link *older;
    int peer;
    ucp_ep_h ep; /* NULL until this side connects, and after a fault */
    const ucx_transport *transport;
    channel_traits traits;
    bool reports_faults, has_rdma;
    ucs_status_t fault;
    bool has_said_farewell, has_sent_garbage; /* the peer, which is then the cause of the fault */
    bool is_given_up;                         /* the device has been told of the fault */

    uint32_t next_to_send, next_to_deliver;
    size_t awaited_load;     /* of the awaited packets in flight */
    unsigned open_offers;    /* of ours */
    size_t unflushed_bytes;  /* sent since the latest flush began */
    void *flush;             /* UCX's request for it, until it is seen to be over */
    MPID_Link early_packets; /* that have overtaken others, by sequence number */
    MPID_Link untaken_offers;
} ucx_link;

typedef struct ucx_region ucx_region;

/* Something that UCX carries out on a link. Once it is over, `poll` calls `end`, releases the
 * region, gives the lender back and frees it. So it must be the start of its allocation. */
typedef struct ucx_operation {
    MPID_Link finished;
    ucx_link *link;
    ucx_region *region; /* of its data, or NULL */
    void *lender;       /* or NULL */
    bool is_urgent;     /* the courier must complete it if nobody polls */
    bool has_failed;
    void (*end)(struct ucx_operation *);
} ucx_operation;

/* Written only by `open` and `close`. */
typedef struct ucx_context {
    _Alignas(UCX_ALIGNMENT) const channel_host *host;
    ucp_context_h ucp;
    /* The newest first. A store releases that worker to the courier. */
    _Atomic(ucx_worker *) workers;
    /* Of any transport that UCX may use. */
    bool has_card, has_silent_transport, reports_cost_rdma;
    bool has_cuda;          /* a card, and a UCX that takes GPU memory */
    bool has_long_segments; /* 192 KiB over TCP, in place of 64 */
    ucx_label farewell;     /* must outlive a send that never completes */
} ucx_context;

extern ucx_context ucx;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `each` is declared here. */
#define UCX_FOR_EACH_WORKER(each) for (ucx_worker *each = ucx.workers; each; each = each->next)

/* Makes an error code that ends with UCX's reason. */
#define UCX_ERROR(status, what)                                                       \
    ucx.host->error((status) == UCS_ERR_NO_MEMORY ? MPID_ERR_NO_MEM : MPID_ERR_OTHER, \
                    "UCX cannot %s: %s", what, ucs_status_string(status))

/* ---- context.c ---- */

/* Fills in `ucx`, with no worker. */
int ucx_context_start(const channel_host *host);
/* Whether UCX is at least of that 1.x release. */
bool ucx_is_from(unsigned minor);

/* ---- log.c ---- */

/* With `is_fork_safe`, UCX's warning that a fork may corrupt data is dropped. */
void ucx_log_start(bool is_fork_safe);
/* For the calling thread, around a call whose failure is dealt with. */
void ucx_log_set_quiet(bool quiet);

/* ---- transport.c ---- */

/* Names like " tcp/eth0", for the caller to free; or NULL. */
char *ucx_transports_list(void);
/* Notes in `ucx` what the context's transports have. */
void ucx_transports_survey(void);
/* The transport of its messages. `has_rdma` tells whether it can also read memory. */
const ucx_transport *ucx_transport_of(ucp_ep_h ep, bool *has_rdma);

/* ---- operation.c ---- */

/* Parameters for the call of UCX that carries the operation out. */
ucp_request_param_t ucx_operation_parameters(ucx_operation *operation, bool is_receive);
/* Borrows the lender, and takes what that call has returned. Even then only `poll` ends it. */
void ucx_operation_track(ucx_operation *operation, ucs_status_ptr_t request);
/* Returns whether any had finished. One that finishes meanwhile may be left to the next call. */
bool ucx_operations_end(ucx_worker *worker);

/* ---- courier.c ---- */

/* Starts each function that the device calls on a worker. Keeps the courier off until it returns.
 */
#define UCX_ENTER(worker) \
    ucx_worker *const entered_ __attribute__((cleanup(ucx_leave), unused)) = ucx_enter(worker)
ucx_worker *ucx_enter(ucx_worker *worker);
void ucx_leave(ucx_worker *const *entered);
/* Starts the thread if need be, and returns whether it would serve this worker. */
bool ucx_courier_is_ready(const ucx_worker *worker);
void ucx_courier_stop(void);

/* ---- link.c ---- */

/* The peer's link, made if it is new. NULL if memory has run out. */
ucx_link *ucx_link_of(ucx_worker *worker, int peer);
int ucx_link_connect(void *worker, int peer, const void *address, size_t length, void **link);
bool ucx_link_flush(void *link);
/* Notes a fault at any time. ucx_links_report_faults closes those links and tells the device. */
void ucx_link_fail(ucx_link *link, ucs_status_t fault);
void ucx_links_report_faults(ucx_worker *worker);
/* The steps of closing, in order. The first two wait; the last follows ucp_worker_destroy. */
void ucx_links_flush_all(void);
void ucx_links_disconnect(ucx_worker *worker);
void ucx_links_free(ucx_worker *worker);

/* ---- send.c ---- */

ssize_t ucx_send(void *link, const channel_packet *packet);
bool ucx_send_offer(void *link, const channel_packet *packet);
/* Writes the label, the head and `copied` bytes of the data, and returns their size. */
size_t ucx_write_packet(char *to, const ucx_link *link, const channel_packet *packet, size_t copied,
                        bool is_bundled);

/* ---- burst.c ---- */

/* Sees every packet. Returns whether it has taken this one, whole, into a bundle. */
bool ucx_burst_take(ucx_link *link, const channel_packet *packet);
/* Sends the bundle, if there is one. */
void ucx_burst_end(ucx_worker *worker);

/* ---- receive.c ---- */

/* UCX's callback for all messages. Its argument is a ucx_handler. */
ucs_status_t ucx_receive(void *handler, const void *header, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details);
/* Deals with the messages that the callback had to hold. Returns whether there were any. */
bool ucx_receive_held(ucx_worker *worker);
void ucx_early_packets_free(ucx_link *link);

/* ---- fetch.c ---- */

/* Each takes over UCX's descriptor of a rendezvous. The second gives NULL without memory. */
void ucx_fetch_awaited(ucx_link *link, const ucx_header *header, void *descriptor, size_t length);
void *ucx_offer_new(ucx_link *link, void *descriptor, size_t length);
bool ucx_offer_take(void *offer, void *to, void *memory_handle, void *lender);
void ucx_offer_decline(void *offer);
void ucx_offers_decline_all(ucx_link *link);

/* ---- region.c ---- */

extern const channel_memory ucx_memory;

/* Both give a region whose handle is valid until ucx_region_release, or NULL. `known` is the
 * device's region for the data, or NULL. The first is for data that no card reads in place. The
 * second registers the bytes if it has to. */
ucx_region *ucx_region_use(ucx_region *known);
ucx_region *ucx_region_get(ucx_region *known, const void *base, size_t length);
/* These two do nothing for a NULL region. */
void ucx_region_pass_handle(const ucx_region *region, ucp_request_param_t *parameters);
void ucx_region_release(void *memory_handle);
int ucx_region_pack_key(void *region, void **key, size_t *length);
/* Unpins the cached pages that the program has unmapped. */
void ucx_regions_sweep(void);
void ucx_regions_unmap(void);

/* ---- pin.c ---- */

typedef struct ucx_pin {
    ucp_mem_h handle; /* NULL while the memory is not registered */
    uintptr_t start, end;
    bool is_on_gpu;
    uintptr_t watched_from;    /* a change of the pages below this address would go unseen */
    uint64_t checked_to;       /* how many unmappings are known not to have touched it */
    const char *unfit_because; /* why a card cannot use the memory, or NULL */
} ucx_pin;

/* Sets the bound on pinned memory, after a new worker has pinned its own buffers. */
void ucx_pins_set_bound(void);
/* Whether the bound leaves room for it, once that many other bytes have been unpinned. */
bool ucx_pin_fits(const ucx_pin *pin, size_t freed_bytes);
/* Makes an error code that tells why it could not be registered. */
int ucx_pin_error(const ucx_pin *pin, ucs_status_t status);
/* How many bytes it pins while it is registered. */
size_t ucx_pin_size(const ucx_pin *pin);
/* Returns whether a card can use the memory from `start` to `end`. */
bool ucx_pin_prepare(ucx_pin *pin);
/* Registers prepared memory. Prints nothing if that fails. Over the bound it gives
 * UCS_ERR_EXCEEDS_LIMIT. */
ucs_status_t ucx_pin_map(ucx_pin *pin, bool writable);
void ucx_pin_unmap(ucx_pin *pin);
/* Whether an unmapping has been seen to touch it. */
bool ucx_pin_is_stale(ucx_pin *pin);
/* Whether the handle surely stands for the pages that are now at `address` and after it. */
bool ucx_pin_is_current(ucx_pin *pin, uintptr_t address);

/* ---- unmapping.c ---- */

/* Watches a whole mapping for as long as it exists. Returns false where that is denied. */
bool unmapping_watch(uintptr_t start, uintptr_t end);
/* How many changes of watched memory there have been. */
uint64_t unmapping_count(void);
/* Whether any of them from number `*checked_to` on may have touched the range. If none has, it
 * moves that number on. */
bool unmapping_has_touched(uintptr_t start, uintptr_t end, uint64_t *checked_to);
/* Whether the page at that address is watched and present, and no change is still on its way to
 * being counted. Costs a system call. */
bool unmapping_is_settled(uintptr_t address);

/* ---- access.c ---- */

extern const channel_access ucx_access;

/* Starts the next pieces of long puts and gets. */
void ucx_access_progress(ucx_worker *worker);
/* Destroys their keys. The device closes them later. */
void ucx_remotes_detach(ucx_worker *worker);

#endif
