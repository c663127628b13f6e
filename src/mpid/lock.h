/* What waiting needs to know of the lock. */
#ifndef SLUICE_LOCK_H
#define SLUICE_LOCK_H

#include <stdbool.h>

/* Whether another thread is waiting for it. */
bool lock_is_wanted(void);

#endif
