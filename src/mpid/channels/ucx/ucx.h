/* The ucx channel: packets as UCX active messages.
 *
 * A packet travels in one of four forms, which send.c chooses and receive.c undoes:
 *
 *               message header     message data
 *     joined    none               label, head, data     small, or has to be copied anyway
 *     split     label, head        the caller's data     lent by the caller
 *     fetched   label, head        UCX's rendezvous      awaited; goes straight to its place
 *     offered   label, head        UCX's rendezvous      RDMA; read once the device says where to
 *
 * A bundle is several joined packets in one message. UCX promises no order, so the label numbers
 * each peer's packets. Fetched ones have no number, so that nothing waits behind them.
 *
 * UCX's callbacks may run in the courier's thread, so they only note what has happened. All calls
 * of the device's host come from `poll`, but for those that `send` and `connect` make. */
#ifndef SLUICE_UCX_H
#define SLUICE_UCX_H

#include <ucp/api/ucp.h>

#include "mpid/channel.h"
#include "util/basics.h"
#include "util/list.h"

enum { UCX_PACKET_ID, UCX_OFFER_ID, UCX_FAREWELL_ID };

/* With an RDMA card, UCX is set to copy anything shorter than this. It would register longer data
 * by itself, and fail if it cannot, so that is only ever passed with a handle. */
enum { UCX_LEAST_ZERO_COPY = 16 * KIB };
/* A long transfer has two long pieces under way at a time, or 32 short ones, so that a small
 * message gets between. A piece's load is its length, but no less than the least. */
enum {
    UCX_LONG_PIECE = 4 * MIB,
    UCX_MOST_LOAD = 2 * UCX_LONG_PIECE,
    UCX_LEAST_LOAD = UCX_MOST_LOAD / 32
};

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
    /* In a job of this many ranks UCX uses it, and gives up its RDMA if it must report faults. */
    int watching_costs_from;
} ucx_transport;

/* All that is known of a peer, from the first packet in either direction. */
typedef struct ucx_link {
    int peer;
    ucp_ep_h endpoint; /* NULL until this side connects, and after a fault */
    const ucx_transport *transport;
    channel_traits traits;
    bool reports_faults, has_rdma;
    ucs_status_t fault;
    bool peer_has_left; /* the fault is its farewell */
    bool is_lost;       /* the device has been told of the fault */

    uint32_t next_to_send, next_to_deliver;
    size_t awaited_load;    /* of the awaited packets under way */
    unsigned open_offers;   /* of ours */
    size_t unflushed_bytes; /* sent since the latest flush began */
    void *flush;            /* UCX's request for it, until it is seen to be over */
    MPID_Link arrivals;     /* packets that cannot be delivered yet, in order */
} ucx_link;

/* Something that UCX carries out on a link. `poll` calls `end` once it is over. */
typedef struct ucx_operation {
    MPID_Link finished;
    ucx_link *link;
    bool is_urgent; /* the courier sees it off */
    bool has_failed;
    void (*end)(struct ucx_operation *);
} ucx_operation;

typedef struct ucx_state {
    const channel_host *host;
    ucp_context_h context;
    ucp_worker_h worker;
    /* Of any transport that UCX may use. */
    bool has_card, has_rdma, has_silent_transport, watching_costs_rdma;
    bool has_long_segments; /* 192 KiB over TCP, in place of 64 */
    bool may_hide_data;     /* UCX may call a message sent while it still holds a part of it */
    enum {
        UCX_OPEN,
        UCX_ENDING, /* packets still pass, but other ranks may be disconnecting already */
        UCX_CLOSING
    } stage;
    bool has_new_fault;
    size_t urgent_operations;
    MPID_Link finished_operations;
} ucx_state;

extern ucx_state ucx;

/* Makes an error code that ends with UCX's reason. */
#define UCX_ERROR(status, what)                                                       \
    ucx.host->error((status) == UCS_ERR_NO_MEMORY ? MPID_ERR_NO_MEM : MPID_ERR_OTHER, \
                    "UCX cannot %s: %s", what, ucs_status_string(status))

/* ---- context.c ---- */

/* Makes `ucx.context` and `ucx.worker`, or neither. */
int ucx_context_start(void);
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
/* Notes in `ucx` what the context's transports have. Returns whether TCP is among them. */
bool ucx_transports_survey(void);
/* The transport of the endpoint's messages. `has_rdma` tells whether it can also read memory. */
const ucx_transport *ucx_transport_of(ucp_ep_h endpoint, bool *has_rdma);

/* ---- operation.c ---- */

/* Parameters for a call of UCX whose end is the operation's. */
ucp_request_param_t ucx_operation_parameters(ucx_operation *operation, bool is_receive);
/* Takes what that call has returned. Even if it is over, its `end` is left to `poll`. */
void ucx_operation_track(ucx_operation *operation, ucs_status_ptr_t request);
/* Returns whether any had finished. */
bool ucx_operations_end(void);

/* ---- courier.c ---- */

/* Every function that the device calls starts with this, and so has UCX to itself until it returns.
 */
#define UCX_ENTER() const int entered_ __attribute__((cleanup(ucx_leave), unused)) = ucx_enter()
int ucx_enter(void);
void ucx_leave(const int *unused);
void ucx_courier_note_poll(void);
/* The caller is going to watch the worker's descriptor, so the courier must not take its events. */
void ucx_courier_stand_by(void);
/* Starts the thread if need be, and returns whether there is one. */
bool ucx_courier_is_ready(void);
bool ucx_courier_is_caller(void);
void ucx_courier_stop(void);

/* ---- link.c ---- */

/* The peer's link, made if it is new. NULL if memory has run out. */
ucx_link *ucx_link_of(int peer);
/* An address is a byte, `watching_costs_rdma`, and then UCX's. */
int ucx_link_connect(int peer, const void *address, size_t length, void **link);
bool ucx_link_flush(void *link);
/* Notes a fault at any time. ucx_links_report_faults closes those links and tells the device. */
void ucx_link_fail(ucx_link *link, ucs_status_t fault);
void ucx_links_report_faults(void);
/* The steps of closing, in order. The first two wait; the last comes after the worker's end. */
void ucx_links_flush(void);
void ucx_links_disconnect(void);
void ucx_links_free(void);

/* ---- send.c ---- */

ssize_t ucx_send(void *link, const channel_packet *packet);
bool ucx_send_offer(void *link, const channel_packet *packet);
/* Writes the label, the head and `joined` bytes of the data, and returns their size. */
size_t ucx_write_packet(char *to, const ucx_link *link, const channel_packet *packet, size_t joined,
                        bool is_bundled);

/* ---- burst.c ---- */

/* Sees every packet. Returns whether it has taken this one, whole, into a bundle. */
bool ucx_burst_take(ucx_link *link, const channel_packet *packet);
/* Sends what has gathered. */
void ucx_burst_end(void);
bool ucx_burst_is_gathering(void);

/* ---- receive.c ---- */

/* UCX's handler for all messages. Its argument is their id. */
ucs_status_t ucx_receive(void *id, const void *header, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details);
/* Deals with the messages that the handler had to hold. Returns whether there were any. */
bool ucx_receive_held(void);
size_t ucx_receive_held_bytes(void);
/* Drops the packets that wait, once the worker is gone. */
void ucx_receive_abandon(ucx_link *link);

/* ---- fetch.c ---- */

/* Each takes over UCX's descriptor of a rendezvous. The second gives NULL without memory. */
void ucx_fetch_awaited(ucx_link *link, const ucx_header *header, void *descriptor, size_t length);
void *ucx_offer_new(ucx_link *link, void *descriptor, size_t length);
bool ucx_offer_take(void *offer, void *to, void *memory_handle, void *lender);
void ucx_offer_decline(void *offer);
/* Those of a link that the device knows to have failed, or with NULL all. */
void ucx_offers_decline_all(const ucx_link *from);

/* ---- region.c ---- */

typedef struct ucx_region ucx_region;

extern const channel_memory ucx_memory;

/* Each adds a handle to an operation's parameters, and keeps it valid until ucx_region_release; or
 * gives NULL, which that accepts too. `known` is the device's region for the data, or NULL. The
 * first is for data that no card reads in place. The second registers the bytes if it has to. */
ucx_region *ucx_region_use(ucx_region *known, ucp_request_param_t *parameters);
ucx_region *ucx_region_get(ucx_region *known, const void *base, size_t length,
                           ucp_request_param_t *parameters);
void ucx_region_release(ucx_region *region);
int ucx_region_pack_key(void *region, void **key, size_t *length);
/* Lets go of the pages that the program has unmapped. */
void ucx_regions_sweep(void);
void ucx_regions_unmap(void);

/* ---- pin.c ---- */

typedef struct ucx_pin {
    ucp_mem_h handle; /* NULL while the memory is not registered */
    uintptr_t start, end;
    uintptr_t watched_from; /* a change of the pages before this would go unseen */
    uint64_t checked_to;    /* how many unmappings are known not to have touched it */
} ucx_pin;

/* Sets the bound on pinned memory, once UCX has pinned its own buffers. */
void ucx_pins_start(void);
/* Whether the bound leaves room for it, once that many other bytes have been unpinned. */
bool ucx_pin_fits(const ucx_pin *pin, size_t freed_bytes);
int ucx_pin_limit_error(const ucx_pin *pin);
/* How many bytes it keeps pinned. */
size_t ucx_pin_size(const ucx_pin *pin);
/* Returns NULL if a card can use the memory from `start` to `end`, and otherwise why it cannot. */
const char *ucx_pin_prepare(ucx_pin *pin);
/* Registers prepared memory. Prints nothing if that fails. */
ucs_status_t ucx_pin_map(ucx_pin *pin, bool writable);
void ucx_pin_unmap(ucx_pin *pin);
/* Whether an unmapping has been seen to touch it. */
bool ucx_pin_is_stale(ucx_pin *pin);
/* Whether the handle surely stands for the pages that are now at `address` and after it. */
bool ucx_pin_is_current(ucx_pin *pin, uintptr_t address);

/* ---- access.c ---- */

extern const channel_access ucx_access;

/* Starts the next pieces of long puts and gets. */
void ucx_access_go_on(void);
void ucx_keys_destroy(void);

#endif
