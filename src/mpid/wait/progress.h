/* Moving everything on. */
#ifndef SLUICE_PROGRESS_H
#define SLUICE_PROGRESS_H

#include "mpid/core/transfer.h"

/* Both return whether anything happened. The first calls nothing of the layer above, and keeps the
 * lock. The second serves the endpoints that the thread holds, and now and then another. */
bool progress_move_packets(endpoint *home);
bool progress_poll(void);
/* Under the whole lock: makes the next poll miss no packet that a neighbour has sent before. */
void progress_watch_all(void);
/* Keeps a large send that has just started going for as long as its receiver keeps up. */
void progress_linger(const transfer *send);

int progress_thread_start(void);
void progress_thread_stop(void);
bool progress_thread_is_caller(void);

#endif
