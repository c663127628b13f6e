/* The nodes that a user names, in a list or in a file. */
#ifndef SLUICE_MPIEXEC_HOSTS_H
#define SLUICE_MPIEXEC_HOSTS_H

#include "mpiexec/options/text_file.h"

enum { MAX_RANKS = 1 << 24 };

typedef struct host {
    char *name;
    int slots; /* 0 if not given */
} host;

/* Starts as all zeroes. A name may stand in it more than once. */
typedef struct host_list {
    host *items;
    size_t count;
} host_list;

void hosts_add(host_list *hosts, const char *name, int slots);
/* These die of bad input. The list is like "a,b:4". */
void hosts_add_list(host_list *hosts, const char *list, origin where);
void hosts_add_file(host_list *hosts, const char *path);
void hosts_free(host_list *hosts);

/* A host whose slots are not given has one. */
int hosts_slots(const host_list *hosts);

/* Judged by the name alone, since a lookup can hang. */
bool host_is_local(const char *name);

#endif
