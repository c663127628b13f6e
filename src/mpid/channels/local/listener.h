/* The socket to which other processes connect. An int result is 0 or an errno. */
#ifndef SLUICE_LOCAL_LISTENER_H
#define SLUICE_LOCAL_LISTENER_H

#include "mpid/channels/local/connection.h"

/* Gets each client that knows the secret: with a connection to take over, or else with an errno. */
typedef void listener_callback(MPID_Name client, connection *made, int error);

/* Makes a random address, which lasts until listener_close. The epoll set gets an event whose
 * pointer is NULL whenever listener_accept has work. */
int listener_open(int epoll, listener_callback *on_client, const local_address **own);
/* Accepts all clients whose hello has arrived. */
int listener_accept(void);
void listener_close(void);

#endif
