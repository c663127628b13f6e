/* The ucx channel: packets as UCX active messages.
 *
 * A packet travels in one of three ways, which send.c chooses and receive.c undoes:
 *
 *                   message header     message data
 *     joined        none               label, head, data     small, or has to be copied anyway
 *     split         label, head        the caller's data     lent by the caller
 *     rendezvous    label, head        fetched by the receiver, straight into its place
 *
 * A bundle is several joined packets in one message.
 * UCX promises no order, so the label numbers each peer's packets. */
#ifndef SLUICE_UCX_H
#define SLUICE_UCX_H

#include <ucp/api/ucp.h>

#include "mpid/channel.h"
#include "util/basics.h"
#include "util/list.h"

enum { UCX_MESSAGE_ID = 0 };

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

/* All that is known of a peer, from the first packet in either direction. */
typedef struct ucx_link {
    int peer;
    ucp_ep_h endpoint; /* NULL until this side connects */
    bool reports_faults;
    ucs_status_t fault;
    bool is_lost; /* the device has been told of the fault */

    uint32_t next_to_send, next_to_deliver;
    unsigned sends_under_way;
    size_t unflushed_bytes; /* sent since the latest flush began */
    void *flush;            /* UCX's request for it, until it is seen to be over */
    MPID_Link arrivals;     /* packets that cannot be delivered yet, in order */
} ucx_link;

typedef struct ucx_state {
    const channel_host *host;
    ucp_context_h context;
    ucp_worker_h worker;
    bool is_tcp_only;
    bool has_long_segments; /* 192 KiB over TCP, in place of 64 */
    enum {
        UCX_OPEN,
        UCX_ENDING, /* packets still pass, but other ranks may be disconnecting already */
        UCX_CLOSING
    } stage;
    bool has_new_fault;
} ucx_state;

extern ucx_state ucx;

/* Makes an error code that ends with UCX's reason. */
#define UCX_ERROR(status, what)                                                       \
    ucx.host->error((status) == UCS_ERR_NO_MEMORY ? MPID_ERR_NO_MEM : MPID_ERR_OTHER, \
                    "UCX cannot %s: %s", what, ucs_status_string(status))

/* ---- link.c ---- */

/* The peer's link, made if it is new. NULL if memory has run out. */
ucx_link *ucx_link_of(int peer);
int ucx_link_connect(int peer, const void *address, size_t length, void **link);
bool ucx_link_flush(void *link);
/* Notes a fault at any time; ucx_links_report_faults, inside `poll`, tells the device. */
void ucx_link_fail(ucx_link *link, ucs_status_t fault);
void ucx_links_report_faults(void);
/* The steps of closing, in order. The first two wait; the last comes after the worker's end. */
void ucx_links_flush(void);
void ucx_links_disconnect(void);
void ucx_links_free(void);

/* ---- send.c and receive.c ---- */

ssize_t ucx_send(void *link, const channel_packet *packet);
/* Writes the label, the head and `joined` bytes of the data, and returns their size. */
size_t ucx_write_packet(char *to, const ucx_link *link, const channel_packet *packet, size_t joined,
                        bool is_bundled);
ucp_request_param_t ucx_send_parameters(ucp_send_nbx_callback_t callback, void *user_data,
                                        bool is_rendezvous);
ucs_status_t ucx_receive(void *unused, const void *header, size_t header_size, void *data,
                         size_t length, const ucp_am_recv_param_t *details);
/* Drops the packets that wait, once the worker is gone. */
void ucx_receive_abandon(ucx_link *link);

/* ---- burst.c ---- */

/* Sees every packet. Returns whether it has taken this one, whole, into a bundle. */
bool ucx_burst_take(ucx_link *link, const channel_packet *packet);
/* Sends what has gathered. */
void ucx_burst_end(void);
/* Gives back the loans of the bundles that have left, and returns whether there were any. */
bool ucx_burst_give_back(void);
bool ucx_burst_is_pending(void);

/* ---- region.c ---- */

typedef struct ucx_region ucx_region;

extern const channel_memory ucx_memory;

/* Adds the region's UCX handle to an operation's parameters, and keeps it valid until
 * ucx_region_release. Both accept NULL, which is also the result if there is no valid handle. */
ucx_region *ucx_region_use(ucx_region *region, ucp_request_param_t *parameters);
void ucx_region_release(ucx_region *region);
int ucx_region_pack_key(void *region, void **key, size_t *length);
void ucx_regions_unmap(void);

/* ---- access.c ---- */

extern const channel_access ucx_access;

void ucx_keys_destroy(void);

#endif
