/* Whether some addresses can be a buffer of the program's, in the host's memory. */
#ifndef SLUICE_CHECK_MEMORY_H
#define SLUICE_CHECK_MEMORY_H

#include "mpi/check/spans.h"

/* Returns what is wrong with them, such as "is not all mapped", or NULL. The spans are sorted, and
 * this thread is in a call of the program's. */
const char *memory_fault(const Spans *spans, bool is_written);

/* Asks Linux each time, and is quick. It says nothing of the pages' protection. */
bool memory_is_mapped(Span span);

#endif
