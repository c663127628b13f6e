/* A small subset of MPI, written on Sluice's device alone. Errors are returned, never raised. */
#ifndef MINIMPI_H
#define MINIMPI_H

typedef struct minimpi_comm *MPI_Comm;
typedef struct minimpi_request *MPI_Request;
typedef int MPI_Datatype; /* the size of an element */

typedef struct MPI_Status {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
} MPI_Status;

extern struct minimpi_comm minimpi_world;
#define MPI_COMM_WORLD (&minimpi_world)
#define MPI_REQUEST_NULL ((MPI_Request)0)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)

enum { MPI_BYTE = 1, MPI_INT = sizeof(int), MPI_DOUBLE = sizeof(double) };
enum { MPI_SUCCESS = 0, MPI_MAX_ERROR_STRING = 512 };
enum { MPI_PROC_NULL = -1, MPI_ANY_SOURCE = -2, MPI_ANY_TAG = -1 };
enum { MPI_TAG_UB = 1, MPI_WTIME_IS_GLOBAL = 2 };

typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void *value, void *extra);

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Abort(MPI_Comm comm, int status);
int MPI_Error_string(int code, char *text, int *length);
int MPI_Comm_rank(MPI_Comm comm, int *rank);
int MPI_Comm_size(MPI_Comm comm, int *size);

int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm);
int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status);

int MPI_Send_init(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request);
int MPI_Recv_init(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request);
int MPI_Start(MPI_Request *request);
int MPI_Wait(MPI_Request *request, MPI_Status *status);
int MPI_Request_free(MPI_Request *request);

/* No communicator can be duplicated, so there is no use for a copy function: pass NULL. */
int MPI_Comm_create_keyval(void *copier, MPI_Comm_delete_attr_function *deleter, int *keyval,
                           void *extra);
int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value);
int MPI_Comm_get_attr(MPI_Comm comm, int keyval, void *value, int *is_set);
int MPI_Comm_delete_attr(MPI_Comm comm, int keyval);

#endif
