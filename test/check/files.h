/* Lets ranks take turns without a call of MPI. */
#include "support/check.h"

#include <fcntl.h>
#include <unistd.h>

static inline void make_file(const char *name)
{
    CHECK(close(creat(name, 0600)) == 0);
}

/* Removes it again. */
static inline void await_file(const char *name)
{
    while (unlink(name) != 0)
        usleep(1000);
}
