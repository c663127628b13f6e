/* Groups: ordered sets of the device's peers. They never change once made. */
#ifndef SLUICE_MPIR_GROUP_H
#define SLUICE_MPIR_GROUP_H

#include "mpi/core/object.h"

struct MPIR_Group {
    MPIR_Object object;
    int size;
    int rank; /* this process's, or MPI_UNDEFINED */
    int *peers;
    MPIR_Session *session;           /* a reference, or NULL in the world model */
    struct MPIR_Group_member *index; /* sorted by peer; NULL until MPIR_Group_index */
};

void MPIR_Group_set_up(void);

/* An empty group with room for `capacity` peers, or NULL. Its maker fills it with MPIR_Group_add.
 */
MPIR_Group *MPIR_Group_new(int capacity, MPIR_Session *session);
void MPIR_Group_add(MPIR_Group *group, int peer);
/* The group of the `count` peers from `first` up, or NULL. */
MPIR_Group *MPIR_Group_of_range(int first, int count, MPIR_Session *session);
/* Passes a finished group to the program, which knows an empty one as MPI_GROUP_EMPTY. */
MPIR_Group *MPIR_Group_give(MPIR_Group *group);

/* Prepares for MPIR_Group_rank_of, which gives a peer's rank or MPI_UNDEFINED in log time. */
int MPIR_Group_index(MPIR_Group *group);
int MPIR_Group_rank_of(const MPIR_Group *group, int peer);
/* How many of the group's members are in `other` too. */
int MPIR_Group_count_common(const MPIR_Group *group, MPIR_Group *other, int *count);

#endif
