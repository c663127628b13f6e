/* Circular doubly linked lists, whose head is a node of its own. */
#ifndef SLUICE_LIST_H
#define SLUICE_LIST_H

#include "include/mpid_types.h"

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define LIST_EMPTY_AT(head) \
    {                       \
        &(head), &(head)    \
    }

/* The body may remove `link`, but no other node. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is declared here, and so takes none. */
#define LIST_FOR_EACH(link, head)                                                       \
    for (MPID_Link *link = (head)->next, *link##_next = (link)->next; (link) != (head); \
         (link) = link##_next, link##_next = (link)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(MPID_Link *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const MPID_Link *head)
{
    return head->next == head;
}

static inline void list_append(MPID_Link *head, MPID_Link *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(MPID_Link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
