/* The text of a port: sluice://ADDRESS:NUMBER/SECRET, with an IPv4 address and a secret in hex.
 * It uses nothing of MPI. */
#ifndef SLUICE_PORT_NAME_H
#define SLUICE_PORT_NAME_H

#include <netinet/in.h>
#include <stdbool.h>

enum { PORT_SECRET_DIGITS = 32, PORT_NAME_SIZE = 64 };

typedef struct port_name {
    struct sockaddr_in address;
    char secret[PORT_SECRET_DIGITS + 1];
} port_name;

void port_name_write(const port_name *name, char text[PORT_NAME_SIZE]);
/* Accepts only what port_name_write gives, and looks at no more than PORT_NAME_SIZE bytes. */
bool port_name_read(const char *text, port_name *name);

#endif
