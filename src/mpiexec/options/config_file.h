/* -configfile: a line for each program, written as on the command line. */
#ifndef SLUICE_MPIEXEC_CONFIG_FILE_H
#define SLUICE_MPIEXEC_CONFIG_FILE_H

#include "mpiexec/options/text_file.h"

/* Calls `take` with the words of each line that has any. Quotes and backslashes work as in the
 * shell, '#' starts a comment, and nothing is expanded. Dies of bad input. */
void config_file_read(const char *path, void (*take)(char **words, origin where));

/* The same for one line, which `where` names. */
strings config_line_split(const char *line, origin where);

#endif
