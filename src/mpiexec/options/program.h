/* One program of a job: a part of the command line between colons, or of a spawn request. */
#ifndef SLUICE_MPIEXEC_PROGRAM_H
#define SLUICE_MPIEXEC_PROGRAM_H

#include "mpiexec/options/hosts.h"

/* Starts as all zeroes, which lets every name through. */
typedef struct name_filter {
    enum { FILTER_UNSAID, FILTER_ALL, FILTER_LISTED } kind;
    strings names;
} name_filter;

/* Owns all that it points to. Any of its texts may be NULL. */
typedef struct program {
    strings argv;
    int size; /* 0 until it is known */
    char *directory;
    char *path;         /* directories to look in before PATH */
    strings variables;  /* NAME=VALUE; the last for a name counts */
    name_filter passed; /* which of our own variables its ranks get */
    char *block;
    host_list hosts;
    char *file; /* what argv[0] names, once it is found */
} program;

/* Starts as all zeroes. */
typedef struct program_list {
    program *items;
    size_t count;
} program_list;

program *programs_add(program_list *programs);
/* All their ranks, or some number past MAX_RANKS. */
int programs_size(const program_list *programs);
void programs_free(program_list *programs);

/* Sets `file`, or refuses as executable_find does. */
int program_find(program *app);

/* Whether a NAME=VALUE ties a process to the launcher that started it. */
bool variable_is_launchers(const char *variable);
/* Whether its ranks get a NAME=VALUE, or a NAME, of our own environment. */
bool program_inherits(const program *app, const char *variable);
/* The value that it was given by an option or a spawn request, or NULL. */
const char *program_variable(const program *app, const char *name);
/* The value that the program's ranks will see, or NULL. */
const char *program_getenv(const program *app, const char *name);

#endif
