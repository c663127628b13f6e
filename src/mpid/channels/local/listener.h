/* The socket at which other processes call this one. An int result is 0 or an errno. */
#ifndef SLUICE_LOCAL_LISTENER_H
#define SLUICE_LOCAL_LISTENER_H

#include "mpid/channels/local/connection.h"

/* Gets each caller that knows the secret: with a connection to take over, or else with an errno. */
typedef void listener_callback(MPID_Name caller, connection *made, int error);

/* Invents an address, which lasts until listener_close. The epoll set gets an event whose pointer
 * is NULL whenever listener_answer has work. */
int listener_open(int epoll, listener_callback *on_caller, const local_address **own);
/* Answers all whose greeting has arrived. */
int listener_answer(void);
void listener_close(void);

#endif
