/* The abstract device interface: all that an MPI layer may ask of the device. It needs the core,
 * and may use each of the other parts or not. */
#ifndef SLUICE_MPID_H
#define SLUICE_MPID_H

#include "mpid_core.h"

#include "mpid_attr.h"
#include "mpid_buffer.h"
#include "mpid_endpoint.h"
#include "mpid_gpu.h"
#include "mpid_hang.h"
#include "mpid_launch.h"
#include "mpid_remote.h"
#include "mpid_shared.h"
#include "mpid_tool.h"

#endif
