/* The names that a program gives to objects. Each has room for MPI_MAX_OBJECT_NAME bytes. */
#ifndef SLUICE_MPIR_NAME_H
#define SLUICE_MPIR_NAME_H

#include <string.h>

#include "mpi/core/object.h"

/* The standard cuts a long name short, and drops the spaces at its end. */
static inline void MPIR_Name_set(char *name, const char *text)
{
    size_t length = strnlen(text, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    memcpy(name, text, length);
    name[length] = '\0';
}

static inline void MPIR_Name_get(const char *name, char *text, int *length)
{
    *length = (int)strlen(name);
    memcpy(text, name, (size_t)*length + 1);
}

#endif
