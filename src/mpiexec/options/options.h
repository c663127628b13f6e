/* What the user asked for. */
#ifndef SLUICE_MPIEXEC_OPTIONS_H
#define SLUICE_MPIEXEC_OPTIONS_H

#include "mpiexec/options/policy.h"
#include "mpiexec/options/program.h"
#include "mpiexec/options/streams.h"

typedef struct job_options {
    program_list programs; /* each has the variables that were given for all */
    strings variables;     /* those for all, which spawned jobs get too */
    strings blocks;        /* definitions */
    placement_policy placement;
    stream_options streams;
    int ranks_per_node, universe_size, timeout_s; /* 0 if not given */
    bool drop_in, tag_output, pipe_output, dry_run, report_bindings, keep_deadlock;
    char *launcher, *remote_shell; /* NULL if not given */
    strings launcher_arguments;
} job_options;

extern job_options options;

/* Fills `options`. Dies of bad input, and exits after --help and --version. */
void options_parse(int argc, char **argv);

#endif
