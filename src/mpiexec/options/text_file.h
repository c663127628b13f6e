/* Text files as people save them: any line ending or none at the end, with or without a BOM. */
#ifndef SLUICE_MPIEXEC_TEXT_FILE_H
#define SLUICE_MPIEXEC_TEXT_FILE_H

#include "mpiexec/common.h"

enum { MAX_FILE_SIZE = 4 << 20 };

/* The lines, trimmed; item i is line i + 1. Dies if the file cannot be read or is not text. */
strings text_file_read(const char *path);

/* Names the line that is being read, for `reject`. A NULL path stands for the command line. */
typedef struct origin {
    const char *path;
    size_t line;
} origin;

/* Dies of bad input, and says where it stands. */
_Noreturn void reject(origin where, const char *format, ...) PRINTF_LIKE(2);

#endif
