/* Text files as people save them: any line ending or none at the end, with or without a BOM. */
#ifndef SLUICE_MPIEXEC_TEXT_FILE_H
#define SLUICE_MPIEXEC_TEXT_FILE_H

#include "mpiexec/common/common.h"

#define BLANKS " \t"

enum { MAX_FILE_SIZE = 32 << 20 };

/* The lines, trimmed; item i is line i + 1. Dies if the file cannot be read or is not text. */
strings text_file_read(const char *path);

/* Drops a comment from '#' on, and the blanks around ':' and '=', so that "slots = 4" is a word. */
void text_line_tidy(char *line);

/* Names the line that is being read, for `reject`. A NULL path stands for the command line, and
 * with line 0 the path is the name of a variable. */
typedef struct origin {
    const char *path;
    size_t line;
} origin;

/* Dies of bad input, and says where it stands. */
_Noreturn void reject(origin where, const char *format, ...) PRINTF_LIKE(2);

#endif
