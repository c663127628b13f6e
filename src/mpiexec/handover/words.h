/* Building the command line of another launcher. */
#ifndef SLUICE_MPIEXEC_WORDS_H
#define SLUICE_MPIEXEC_WORDS_H

#include "mpiexec/options/options.h"

/* These add nothing for a NULL value, or a number below 1. */
void words_add_pair(strings *argv, const char *option, const char *value);
void words_add_number(strings *argv, const char *option, int value);
void words_add_command(strings *argv, const program *app);
/* A rank, "all" or "none", as --stdin was given. */
void words_add_input(strings *argv, const char *prefix);

/* Adds the option with the items between commas. If they are too long for one argument, adds
 * `file_option` with a file of `lines` instead. */
void words_add_list(strings *argv, const char *option, const strings *items,
                    const char *file_option, const strings *lines);
/* The path of a file that has no name, and lasts as long as the launcher. The caller frees it. */
char *words_make_file(const strings *lines);

/* The level inside a node that ranks are dealt over, or NULL. */
const char *words_mapping_level(void);
/* Whether --rank-by asks for another order than the one in which ranks are dealt. */
bool words_need_ranking(void);
/* Whether a pattern for output, or NULL, has only those of `marks` after its '%'. */
bool words_pattern_keeps_to(const char *pattern, const char *marks);

/* As one word for sh. The caller frees it. */
char *shell_quote(const char *word);

#endif
