/* What the user asked of the ranks' standard input, output and error. */
#ifndef SLUICE_MPIEXEC_STREAMS_H
#define SLUICE_MPIEXEC_STREAMS_H

#include "mpiexec/options/text_file.h"

enum { INPUT_NONE = -1, INPUT_ALL = -2 };

/* The patterns are Hydra's, with %r for the rank, and are NULL if not given. */
typedef struct stream_options {
    int input_rank; /* or INPUT_NONE or INPUT_ALL */
    char *tag_pattern;
    char *out_pattern, *err_pattern; /* the files that take the place of our own streams */
    bool copies;                     /* what goes to those files goes to our streams too */
    bool stamps_time, merges_errors, wants_terminal;
    bool is_raw; /* unfinished lines are not held back */
} stream_options;

/* Each dies of bad input. */
void streams_parse_input(stream_options *streams, const char *text, origin where);
void streams_parse_pattern(char **pattern, const char *text, origin where);
/* Open MPI's NAME[:nocopy], for the folders NAME/JOB/rank.RANK. */
void streams_parse_folder(stream_options *streams, const char *text, origin where);
/* Open MPI's --output, such as "tag,timestamp,dir=logs:nocopy". Returns whether it has "tag". */
bool streams_parse_output(stream_options *streams, const char *text, origin where);

#endif
