/* Port names to text and back. */
#include "mpi/dynamic/port_name.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void port_name_write(const port_name *name, char text[PORT_NAME_SIZE])
{
    char host[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &name->address.sin_addr, host, sizeof host);
    snprintf(text, PORT_NAME_SIZE, "sluice://%s:%u/%s", host, ntohs(name->address.sin_port),
             name->secret);
}

bool port_name_read(const char *text, port_name *name)
{
    port_name result = {.address.sin_family = AF_INET};
    char host[INET_ADDRSTRLEN], number[6];
    if (strnlen(text, PORT_NAME_SIZE) == PORT_NAME_SIZE ||
        sscanf(text, "sluice://%15[0-9.]:%5[0-9]/%32[0-9a-f]", host, number, result.secret) != 3 ||
        inet_pton(AF_INET, host, &result.address.sin_addr) != 1 ||
        strlen(result.secret) != PORT_SECRET_DIGITS)
        return false;
    result.address.sin_port = htons((uint16_t)strtoul(number, NULL, 10));

    /* This finds a number that is too large, and anything after the secret. */
    char again[PORT_NAME_SIZE];
    port_name_write(&result, again);
    if (strcmp(again, text) != 0)
        return false;
    *name = result;
    return true;
}
