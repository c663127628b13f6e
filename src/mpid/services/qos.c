/* The attribute hooks: MPID_KEYVAL_QOS chooses how a rank waits on a communicator. */
#include "include/mpid.h"

int MPID_Qos_set(MPID_Comm *comm, int keyval, void *value)
{
    if (keyval != MPID_KEYVAL_QOS)
        return MPID_SUCCESS;
    if ((uintptr_t)value > MPID_QOS_BACKGROUND)
        return MPID_Error(MPID_ERR_ARG,
                          "attribute_val is %p, but a quality of service is the constant for "
                          "default, latency or background itself, not a pointer to it",
                          value);
    comm->qos = (MPID_Qos)(uintptr_t)value;
    return MPID_SUCCESS;
}

void MPID_Qos_delete(MPID_Comm *comm, int keyval)
{
    if (keyval == MPID_KEYVAL_QOS)
        comm->qos = MPID_QOS_DEFAULT;
}

void MPID_Qos_copy(const MPID_Comm *comm, MPID_Comm *duplicate)
{
    duplicate->qos = comm->qos;
}
