/* What the user asked for. */
#ifndef SLUICE_MPIEXEC_OPTIONS_H
#define SLUICE_MPIEXEC_OPTIONS_H

#include "mpiexec/options/policy.h"
#include "mpiexec/options/program.h"
#include "mpiexec/options/rank_file.h"
#include "mpiexec/options/streams.h"

enum { UNIVERSE_UNBOUNDED = -1, GPUS_AS_GIVEN = -1 };

typedef struct job_options {
    program_list programs; /* each has the variables that were given for all */
    strings variables;     /* those for all, which spawned jobs get too */
    name_filter passed;    /* likewise */
    strings blocks;        /* definitions */
    placement_policy placement;
    rank_file ranks; /* once the hosts are settled */
    int gpus_per_rank;
    stream_options streams;
    int ranks_per_node, universe_size, timeout_s; /* 0 if not given */
    bool drop_in, tag_output, pipe_output, dry_run, report_bindings, keep_deadlock;
    bool keeps_sheets; /* for --profile or --trace */
    bool ignores_allocation;
    char *launcher, *remote_shell, *interface, *own_name; /* NULL if not given */
    strings launcher_arguments;
} job_options;

extern job_options options;

/* Fills `options`. Dies of bad input, and exits after --help and --version. */
void options_parse(int argc, char **argv);

/* Gives a program the variables and the filter of the whole job, where it has none of its own. */
void options_share_variables(program *app);

/* Whether --launcher keeps the job on this node, whatever hosts there are. */
bool options_say_local(void);

#endif
