/* What the rest of the device needs to know of forks. */
#ifndef SLUICE_SNAPSHOT_H
#define SLUICE_SNAPSHOT_H

#include <stdbool.h>

/* This process was forked from a rank. The node's memory is the parent's to allocate and free. */
extern bool snapshot_is_child;

#endif
