/* The nodes that a user names, in a list or in a file. */
#ifndef SLUICE_MPIEXEC_HOSTS_H
#define SLUICE_MPIEXEC_HOSTS_H

#include "mpiexec/options/text_file.h"

enum { MAX_RANKS = 1 << 24 };

typedef struct host {
    char *name;           /* HOST or USER@HOST */
    int slots, max_slots; /* 0 if not given; no more ranks than `max_slots` go there */
} host;

/* Starts as all zeroes. A name may stand in it more than once. */
typedef struct host_list {
    host *items;
    size_t count;
} host_list;

host *hosts_add(host_list *hosts, const char *name, int slots);
/* These die of bad input. The list is like "a,b:4". */
void hosts_add_list(host_list *hosts, const char *list, origin where);
void hosts_add_file(host_list *hosts, const char *path);
void host_check_name(const char *name, origin where);
/* Gives the `chosen` hosts the slots that they have among the `known`, which it reorders. */
void hosts_select(host_list *chosen, host_list *known, origin where);

/* Leaves each name once, where it first stood, with all its slots. */
void hosts_merge(host_list *hosts);
void hosts_free(host_list *hosts);

/* A host whose slots are not given has one. */
int hosts_slots(const host_list *hosts);

/* `family` is AF_INET or AF_INET6. */
bool host_is_address(int family, const char *text);
const char *host_without_user(const char *name);

#endif
