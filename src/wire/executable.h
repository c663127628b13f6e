/* Finding the file that a program's name stands for, at launch and in a spawn. */
#ifndef SLUICE_WIRE_EXECUTABLE_H
#define SLUICE_WIRE_EXECUTABLE_H

#include <limits.h>
#include <stdbool.h>

enum { EXECUTABLE_WHY_SIZE = 512 };

/* Any of these may be NULL. Lists of directories are separated by ':'. */
typedef struct executable_places {
    const char *directory;   /* where the program is to run */
    const char *path;        /* the user's own list */
    const char *system_path; /* PATH */
} executable_places;

/* Writes the file's full path, and returns PMI_OK. Otherwise writes the cause, and returns
 * PMI_ERR_NOT_FOUND, PMI_ERROR for a file that cannot be run, or PMI_ERR_BAD_PARAM for a directory
 * that cannot be worked in. */
int executable_find(const char *name, executable_places places, char file[PATH_MAX],
                    char why[EXECUTABLE_WHY_SIZE]);

bool executable_is_on_path(const char *name);

#endif
