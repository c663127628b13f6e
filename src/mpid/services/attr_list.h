/* An object's attributes: a list in the order of setting, with a hash table by keyval. An empty
 * list is NULL, so adding and removing may change the pointer to it. An attribute never moves. */
#ifndef SLUICE_ATTR_LIST_H
#define SLUICE_ATTR_LIST_H

#include "include/mpid.h"

typedef struct attribute {
    MPID_Link link;
    struct attribute *next_in_bucket;
    int keyval;
    bool is_being_deleted, is_integer;
    void *value;
} attribute;

/* These three return NULL if there is none. Of two with one keyval, the later is found. */
attribute *attributes_find(const MPID_Attr *list, int keyval);
attribute *attributes_first(const MPID_Attr *list);
attribute *attributes_after(const MPID_Attr *list, const attribute *earlier);
/* The list is not empty. */
attribute *attributes_last(const MPID_Attr *list);

/* Returns the new attribute, which has no value yet; or NULL if memory has run out. */
attribute *attributes_append(MPID_Attr **list, int keyval);
void attributes_remove(MPID_Attr **list, attribute *old);

#endif
