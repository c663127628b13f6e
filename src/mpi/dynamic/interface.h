/* Choosing the IPv4 address on which a port listens. It uses nothing of MPI. Both calls leave
 * *address as it is if they find none. */
#ifndef SLUICE_INTERFACE_H
#define SLUICE_INTERFACE_H

#include <netinet/in.h>
#include <stdbool.h>

/* Of the first device in UCX_NET_DEVICES that has an address; of loopback only if no other has. For
 * an RDMA device, such as mlx5_0:1, that is the address of its network interface. */
bool interface_find_named(struct in_addr *address);

/* Of the first interface that is up, is not loopback, and that UCX_NET_DEVICES does not exclude. */
bool interface_find_outward(struct in_addr *address);

#endif
