/* What two processes share: a Unix socket, and a memfd with a ring for each direction.
 *
 * The client makes the memory, passes it to the listener in a hello, and may write at once. The
 * hello waits in the kernel even if the client exits. After that the socket carries only wake-ups
 * and a farewell; if it ends without one, the process has gone. An int result is 0 or an errno. */
#ifndef SLUICE_LOCAL_CONNECTION_H
#define SLUICE_LOCAL_CONNECTION_H

#include "mpid/channels/local/ring.h"

enum { LOCAL_SECRET_SIZE = 16 };

/* All random. Any process of the network namespace can see the name of an abstract socket, connect,
 * and take the name over once it is free. So each side shows the other a secret of the address. */
typedef struct local_address {
    uint64_t socket_name;
    unsigned char client_secret[LOCAL_SECRET_SIZE], listener_secret[LOCAL_SECRET_SIZE];
} local_address;

typedef struct connection {
    int socket;
    struct shared_memory *memory;
    int side; /* 0 for the client, 1 for the listener */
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
int connection_connect(const local_address *other, MPID_Name self, connection *made);
/* Reads the hello from an accepted socket, which on success is the connection's. Fails with
 * EAGAIN if that has yet to come, and with EACCES for a stranger; otherwise `client` is set. */
int connection_accept(int socket, const local_address *own, MPID_Name *client, connection *made);
/* A farewell, for a fault of ours, tells the other side that this process lives. */
void connection_close(connection *pair, bool says_farewell);

/* As ring_write and ring_peek. Call connection_has_read after consuming packets. */
ssize_t connection_write(connection *pair, const channel_packet *packet);
ring_state connection_peek(connection *pair, ring_packet *packet);
void connection_has_read(connection *pair);

/* Asks the other side to make the socket readable when there is a packet, or the room that was
 * wanted. Returns false if there is already. */
bool connection_ask_for_wakeup(connection *pair);
/* Takes the wake-ups. Fails with ECONNABORTED for a farewell, or ECONNRESET if the peer is gone. */
int connection_read_socket(connection *pair);

#endif
