/* Taking the values of an option. All of these die of bad input. */
#ifndef SLUICE_MPIEXEC_USE_H
#define SLUICE_MPIEXEC_USE_H

#include "mpiexec/options/program.h"

/* The options so far of the program to come. */
typedef struct pending_program {
    program app;
    host_list file_hosts; /* those of -f; `app` has those of -hosts */
    bool has_options, follows_colon;
} pending_program;

/* An option as it was met, and the words that follow it. */
typedef struct use {
    const char *spelling;
    const char *attached; /* the value after '=', until it is taken */
    char **next;
    const char *taken; /* the last value that was taken */
    origin where;
    pending_program *pending;
    void (*parse_line)(char **words, origin where); /* of a config file */
} use;

const char *take_text(use *given);
int take_number(use *given, int min, int max);
void take_copy(use *given, char **text);
/* Takes the value only if it is `word`. */
bool take_word(use *given, const char *word);
/* NAME=VALUE, or else NAME with the value in the next word or in our own environment. */
void take_variable(use *given, strings *variables, bool value_follows);
/* -envall, -envnone or -envlist NAMES, or one of those with a 'g'. */
void take_filter(use *given, name_filter *filter);

#endif
