/* The constants and structures of the abstract device interface. Include mpid.h, not this. */
#ifndef SLUICE_MPID_TYPES_H
#define SLUICE_MPID_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Wildcards and error classes have the values of MPICH's ABI. */
enum { MPID_PROC_NULL = -1, MPID_ANY_SOURCE = -2, MPID_ANY_TAG = -1 };

enum {
    MPID_SUCCESS = 0,
    MPID_ERR_BUFFER = 1,
    MPID_ERR_COUNT = 2,
    MPID_ERR_RANK = 6,
    MPID_ERR_ARG = 12,
    MPID_ERR_TRUNCATE = 14,
    MPID_ERR_OTHER = 15,
    MPID_ERR_INTERN = 16,
    MPID_ERR_NAME = 33,
    MPID_ERR_NO_MEM = 34,
    MPID_ERR_PORT = 38,
    MPID_ERR_SERVICE = 41,
    MPID_ERR_SPAWN = 42,
    MPID_ERR_UNSUPPORTED_OPERATION = 44,
    MPID_ERR_KEYVAL = 48,
    MPID_ERR_PROC_ABORTED = 76
};

enum { MPID_CONTEXT_RUN = 4 };

/* A process's name, the same in every process that knows it. */
typedef struct MPID_Name {
    uint64_t job;
    int64_t rank;
} MPID_Name;

/* A datatype as the device knows it: where its bytes lie, and how far apart its elements are. */
typedef struct MPID_Layout MPID_Layout;

/* A buffer. Elements of `layout` repeat from `base` until they make `bytes`. */
typedef struct MPID_Data {
    void *base;
    size_t bytes;              /* when packed */
    const MPID_Layout *layout; /* NULL if the bytes are contiguous */
} MPID_Data;

typedef enum MPID_Qos {
    MPID_QOS_DEFAULT,   /* spin, then yield, then sleep */
    MPID_QOS_LATENCY,   /* never sleep */
    MPID_QOS_BACKGROUND /* sleep at once */
} MPID_Qos;

typedef struct MPID_Attr MPID_Attr;

typedef struct MPID_Comm {
    uint64_t context;
    int rank;         /* this process's, in its own group */
    int remote_size;  /* of the group that is addressed: the other one on an intercommunicator */
    const int *peers; /* by rank in that group */
    MPID_Attr *attributes;
    MPID_Qos qos;
    int endpoint;                  /* see mpid_endpoint.h */
    struct MPID_Comm_state *state; /* the device's own; NULL until it is first needed */
} MPID_Comm;

typedef enum MPID_Send_mode { MPID_SEND_STANDARD, MPID_SEND_SYNCHRONOUS } MPID_Send_mode;

typedef struct MPID_Status {
    int source, tag; /* of a received message; otherwise the wildcards */
    int error;
    bool cancelled;
    size_t bytes;
} MPID_Status;

/* A message that has arrived before its receive. */
typedef struct MPID_Message MPID_Message;

/* A node of a circular list. */
typedef struct MPID_Link {
    struct MPID_Link *next, *previous;
} MPID_Link;

/* What a receive is matched by. */
typedef struct MPID_Envelope {
    uint64_t context;
    int source, tag;
} MPID_Envelope;

typedef struct MPID_Request {
    MPID_Status status; /* valid once done; a receive has its source and tag once it is matched */
    bool done;
    /* These two are set when it is started or prepared. */
    uint8_t endpoint;
    MPID_Comm *comm; /* of a send or a receive, unless its message was matched before; or NULL */

    _Alignas(8) unsigned char transfer[160]; /* the device's own */
} MPID_Request;

typedef struct MPID_Hook MPID_Hook;
struct MPID_Hook {
    bool (*run)(MPID_Hook *); /* returns whether it got anything done */
    MPID_Link link;           /* the device's own */
};

#endif
