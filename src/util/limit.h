/* The limits of this process, and naming the one that is behind a failure. */
#ifndef SLUICE_LIMIT_H
#define SLUICE_LIMIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Ask before growing a file: past ulimit -f the kernel answers with SIGXFSZ. */
bool limit_allows_file(uint64_t size);

/* The calls below append to `text` a remark in parentheses that has the word "ulimit", or else
 * nothing. */
enum { LIMIT_TEXT_SIZE = 80 }; /* enough for any remark */

/* For ENOMEM and EMFILE, and for EAGAIN from starting a process or a thread. */
void limit_name(int error, char *text, size_t size);

/* For a library that does not say why it failed: names a limit that the process is close to. */
void limit_name_if_near(char *text, size_t size);

#endif
