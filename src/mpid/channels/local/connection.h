/* What two processes share: a Unix socket, and a memfd with a ring for each direction.
 *
 * The caller makes the memory, passes it in a greeting, and may write at once. The greeting waits
 * in the kernel even if the caller exits. After that the socket carries only wake-ups, and its end
 * tells that the other side has gone. An int result is 0 or an errno. */
#ifndef SLUICE_LOCAL_CONNECTION_H
#define SLUICE_LOCAL_CONNECTION_H

#include "mpid/channels/local/ring.h"

enum { LOCAL_SECRET_SIZE = 16 };

/* All random. Any process of the network namespace can see the name of an abstract socket, call it,
 * and take the name over once it is free. So each side shows the other a secret of the address. */
typedef struct local_address {
    uint64_t socket_name;
    unsigned char caller_secret[LOCAL_SECRET_SIZE], listener_secret[LOCAL_SECRET_SIZE];
} local_address;

typedef struct connection {
    int socket;
    struct shared_pair *memory;
    int side; /* 0 for the caller, 1 for the listener */
    ring_writer out;
    ring_reader in;
    bool wants_room;                    /* the last write found none */
    const unsigned char *secret_to_see; /* NULL once the other side has shown it */
} connection;

/* Gives a listening socket that does not block. */
int connection_listen(const local_address *own, int *listener);
bool connection_is_refused(const local_address *other);

/* `other` must outlive the connection. Fails with ECONNREFUSED if nothing listens there, and with
 * EAGAIN if it is worth trying later. */
int connection_call(const local_address *other, MPID_Name self, connection *made);
/* Reads the greeting from an accepted socket, which on success is the connection's. Fails with
 * EAGAIN if that has yet to come, and with EACCES for a stranger; otherwise `caller` is set. */
int connection_answer(int socket, const local_address *own, MPID_Name *caller, connection *made);
void connection_close(connection *both);

/* As ring_write and ring_peek. Call connection_has_read after consuming packets. */
ssize_t connection_write(connection *both, const channel_packet *packet);
ring_state connection_peek(connection *both, ring_packet *packet);
void connection_has_read(connection *both);

/* Asks the other side to make the socket readable when there is a packet, or the room that was
 * wanted. Returns false if there is already. */
bool connection_ask_for_wakeup(connection *both);
/* Empties the socket. Returns false if the other side has gone. */
bool connection_take_wakeups(connection *both);

#endif
