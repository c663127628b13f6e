/* The entries of a report: one for each thread that has given its account. */
#ifndef SLUICE_HANG_ENTRY_H
#define SLUICE_HANG_ENTRY_H

#include <stdio.h>

#include "wire/hang_board.h"

typedef struct hang_entry {
    int rank, pid;
    hang_account account;
} hang_entry;

/* Makes a copy of an account safe to read, even if a program has written over the original. */
void entry_make_safe(hang_entry *entry);
/* Turns the frames into source lines, where those can be found. */
void entries_find_lines(hang_entry *entries, size_t count);
/* Prints what follows the rank's name: " waits in MPI_Recv", and the lines below that. */
void entry_print(FILE *out, const hang_entry *entry);
void entry_print_frames(FILE *out, const hang_entry *entry);
/* Prints the report of one rank that has been in a wait for that long, to standard error. */
void entry_report_alone(hang_entry *entry, int seconds);

#endif
