/* An RDMA card for tests; link card.c with -rdynamic. In the guest it watches the real device.
 * Elsewhere it has UCX call its TCP by the name in TEST_TRANSPORT, by default rc_verbs, so that the
 * channel takes the ways that it takes with a card, although nothing is really pinned. */
#ifndef SLUICE_TEST_CARD_H
#define SLUICE_TEST_CARD_H

#include <dlfcn.h>

#include "support/check.h"

/* The function of UCX that one of the same name in a test stands in front of. */
#define REAL(function) ((__typeof__(&(function)))card_find_real("libucp.so.0", #function))

static inline void *card_find_real(const char *library_name, const char *name)
{
    void *library = dlopen(library_name, RTLD_NOW | RTLD_NOLOAD);
    CHECK(library != NULL);
    return dlsym(library, name);
}

static inline bool card_is_real(void)
{
    return getenv("GUEST_IMAGE") != NULL;
}

/* How many registrations since card_forget have had the address in them. */
int card_registrations(const void *address);
void card_forget(void);
/* In bytes. On the real device that is VmPin, which has UCX's own buffers too. */
long card_pinned(void);
/* If a test defines this, each ucp_mem_map calls it first. */
__attribute__((weak)) void card_before_registering(void);

#endif
