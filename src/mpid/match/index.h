/* A hash table from an envelope to the queue of entries that have it, oldest first.
 *
 *     slots:  | envelope, first | -> link <-> link <-> link   (circular, with no head node) */
#ifndef SLUICE_INDEX_H
#define SLUICE_INDEX_H

#include "mpid/core/endpoint.h"

/* Returns false, with nothing changed, if memory has run out. */
bool index_append(envelope_index *index, MPID_Envelope key, MPID_Link *link);
MPID_Link *index_first(const envelope_index *index, MPID_Envelope key);
void index_remove(envelope_index *index, MPID_Envelope key, MPID_Link *link);
/* Gives back the table's memory if it is empty. */
void index_trim(envelope_index *index);

#endif
