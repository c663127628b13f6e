/* A port is a listening TCP socket and a random secret, both of which its name gives.
 *
 *     caller                          port
 *        ------------ secret ----------->     a wrong one is hung up on
 *        <----------- WELCOME -----------     once the program accepts, and this caller is next
 *        ------------ WELCOME ---------->     it has not given up meanwhile
 *
 * Callers wait side by side until they have said the secret, so a silent one holds up nobody. */
#include "mpi/dynamic/port.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "generated/dynamic.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/dynamic/interface.h"
#include "mpi/dynamic/port_name.h"
#include "mpi/dynamic/socket.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "util/list.h"
#include "util/secret.h"
#include "util/text.h"

static const char WELCOME[8] = "sluice/2"; /* with the version of all that follows on the socket */
enum { LOBBY_SIZE = 32 };

typedef struct caller {
    int fd;
    size_t length;
    char said[PORT_SECRET_DIGITS];
} caller;

typedef struct port {
    MPID_Link link;
    char text[PORT_NAME_SIZE];
    port_name name;
    int listener;
    int waiting;
    caller lobby[LOBBY_SIZE]; /* oldest first */
} port;

static MPID_Link ports = LIST_EMPTY_AT(ports);

static int system_error(const char *action)
{
    return MPIR_Error(MPI_ERR_PORT, "cannot %s: %s", action, strerror(errno));
}

static int new_socket(void)
{
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

/* A name that the program has read from a file may still have its line's end. */
static char *trimmed(const char *text, char copy[MPI_MAX_PORT_NAME])
{
    snprintf(copy, MPI_MAX_PORT_NAME, "%.*s", MPI_MAX_PORT_NAME - 1, text);
    return text_trim(copy);
}

static port *find(const char *given)
{
    char copy[MPI_MAX_PORT_NAME];
    const char *text = trimmed(given, copy);
    LIST_FOR_EACH (link, &ports) {
        port *p = CONTAINER_OF(link, port, link);
        if (strcmp(p->text, text) == 0)
            return p;
    }
    return NULL;
}

/* The message has stars for the secret, since the port may be open and logs are widely read. */
static int bad_name(const char *text, const char *fault)
{
    char copy[MPI_MAX_PORT_NAME], shown[PORT_NAME_SIZE + 16];
    snprintf(shown, sizeof shown, "%.*s", (int)sizeof shown - 1, trimmed(text, copy));
    char *slash = strrchr(shown, '/');
    if (slash)
        memset(slash + 1, '*', strspn(slash + 1, "0123456789abcdef"));
    return MPIR_Error(MPI_ERR_PORT, "port_name \"%s\" %s", shown, fault);
}

static int not_open(const char *text)
{
    return bad_name(text, "is no open port of this process");
}

/* ---- Opening and closing ---- */

/* One node has one clock. Pretend nodes, which MPID_Peer_node would count, share it. */
static bool job_spans_nodes(void)
{
    return !MPIR_Process.attrs.wtime_is_global;
}

static int choose_address(const MPIR_Info *info, bool reaches_far, struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const char *host = MPIR_Info_value(info, "ip_address");
    if (host && inet_pton(AF_INET, host, &address->sin_addr) != 1)
        return MPIR_Error(MPI_ERR_INFO_VALUE, "ip_address is \"%s\", which is no IPv4 address",
                          host);
    if (!host && !interface_find_named(&address->sin_addr) && (reaches_far || job_spans_nodes()))
        interface_find_outward(&address->sin_addr);

    const char *text = MPIR_Info_value(info, "ip_port");
    char *end;
    const unsigned long number = text ? strtoul(text, &end, 10) : 0;
    if (text && (end == text || *end || number > UINT16_MAX))
        return MPIR_Error(MPI_ERR_INFO_VALUE, "ip_port is \"%s\", but must be from 0 to 65535",
                          text);
    address->sin_port = htons((uint16_t)number);
    return MPI_SUCCESS;
}

static int invent_secret(char secret[PORT_SECRET_DIGITS + 1])
{
    unsigned char bytes[PORT_SECRET_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return system_error("get random bytes");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    return MPI_SUCCESS;
}

/* Fills in the number that the system chose. */
static int listen_at(struct sockaddr_in *address, int *listener)
{
    const int fd = new_socket();
    if (fd < 0)
        return system_error("make a socket");
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    socklen_t length = sizeof *address;
    if (bind(fd, (struct sockaddr *)address, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)address, &length) != 0) {
        const int error = system_error("listen on a socket");
        close(fd);
        return error;
    }
    *listener = fd;
    return MPI_SUCCESS;
}

int MPIR_Port_open(const MPIR_Info *info, bool reaches_far, char *text)
{
    port_name name;
    int listener = -1;
    TRY(choose_address(info, reaches_far, &name.address));
    TRY(invent_secret(name.secret));
    TRY(listen_at(&name.address, &listener));
    port *opened = calloc(1, sizeof *opened);
    if (!opened) {
        close(listener);
        return MPIR_No_memory("a port");
    }
    opened->name = name;
    opened->listener = listener;
    port_name_write(&name, opened->text);
    port_name_write(&name, text);
    list_append(&ports, &opened->link);
    return MPI_SUCCESS;
}

int MPIR_Open_port(MPIR_Info *info, char *text)
{
    return MPIR_Port_open(info, false, text);
}

bool MPIR_Port_is_on_loopback(const char *text)
{
    port_name name;
    return port_name_read(text, &name) &&
           ntohl(name.address.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static void close_port(port *p)
{
    for (int i = 0; i < p->waiting; i++)
        close(p->lobby[i].fd);
    close(p->listener);
    list_remove(&p->link);
    free(p);
}

int MPIR_Close_port(const char *text)
{
    port *p = find(text);
    if (!p)
        return not_open(text);
    close_port(p);
    return MPI_SUCCESS;
}

void MPIR_Port_close_all(void)
{
    LIST_FOR_EACH (link, &ports)
        close_port(CONTAINER_OF(link, port, link));
}

/* ---- Accepting ---- */

static int leave_lobby(port *p, int index)
{
    const int fd = p->lobby[index].fd;
    p->waiting--;
    memmove(&p->lobby[index], &p->lobby[index + 1], (p->waiting - index) * sizeof(caller));
    return fd;
}

/* Reads what the callers have said, and hangs up on strangers. Returns the socket of the first
 * one that knows the secret, or -1. */
static int hear_callers(port *p)
{
    for (int i = 0; i < p->waiting; i++) {
        caller *c = &p->lobby[i];
        const ssize_t got = recv(c->fd, c->said + c->length, sizeof c->said - c->length, 0);
        const bool is_gone = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
        c->length += got > 0 ? got : 0;
        if (c->length == sizeof c->said &&
            secrets_match(c->said, p->name.secret, PORT_SECRET_DIGITS))
            return leave_lobby(p, i);
        if (c->length == sizeof c->said || is_gone)
            close(leave_lobby(p, i--));
    }
    return -1;
}

/* In a full lobby, whoever has been silent longest makes room. */
static int admit_caller(port *p)
{
    const int fd = accept4(p->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE || errno == ENFILE ? system_error("accept a caller") : MPI_SUCCESS;
    if (p->waiting == LOBBY_SIZE)
        close(leave_lobby(p, 0));
    p->lobby[p->waiting++] = (caller){.fd = fd};
    return MPI_SUCCESS;
}

static bool is_still_there(int fd, uint64_t deadline)
{
    MPIR_Socket_link way = MPIR_Socket_link_of(fd, deadline);
    char answer[sizeof WELCOME];
    return way.link.exchange(&way.link, WELCOME, sizeof WELCOME, answer, sizeof answer) == 0 &&
           memcmp(answer, WELCOME, sizeof answer) == 0;
}

int MPIR_Port_try_accept(const char *text, uint64_t deadline, int *result)
{
    port *p = find(text); /* each time, because another thread may close it */
    if (!p)
        return not_open(text);
    TRY(admit_caller(p));
    const int fd = hear_callers(p);
    if (fd < 0)
        MPIR_Socket_poll(p->listener, POLLIN);
    else if (is_still_there(fd, deadline))
        *result = fd;
    else
        close(fd);
    return MPI_SUCCESS;
}

int MPIR_Port_accept(const char *text, uint64_t deadline, int *result)
{
    int fd = -1;
    do
        TRY(MPIR_Port_try_accept(text, deadline, &fd));
    while (fd < 0 && clock_now_ns() <= deadline);
    if (fd < 0)
        return MPIR_Error(MPI_ERR_PORT, "nobody connected before the timeout");
    *result = fd;
    return MPI_SUCCESS;
}

/* ---- Connecting ---- */

/* Messages give the address only, so that no log has the secret. */
static int unreachable(const port_name *name, const char *cause)
{
    char host[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &name->address.sin_addr, host, sizeof host);
    return MPIR_Error(MPI_ERR_PORT, "cannot connect to the port at %s:%u: %s", host,
                      ntohs(name->address.sin_port), cause);
}

static int call(int fd, const port_name *name, uint64_t deadline)
{
    /* A refusal that comes later shows in the first send. */
    if (connect(fd, (const struct sockaddr *)&name->address, sizeof name->address) != 0 &&
        errno != EINPROGRESS)
        return unreachable(name, strerror(errno));
    MPIR_Socket_link way = MPIR_Socket_link_of(fd, deadline);
    char answer[sizeof WELCOME];
    int error =
        way.link.exchange(&way.link, name->secret, PORT_SECRET_DIGITS, answer, sizeof answer);
    if (!error && memcmp(answer, WELCOME, sizeof answer) != 0)
        return unreachable(name, "what listens there is not this version of Sluice");
    if (!error)
        error = way.link.exchange(&way.link, WELCOME, sizeof WELCOME, NULL, 0);
    if (!error)
        return MPI_SUCCESS;
    char cause[MPI_MAX_ERROR_STRING];
    MPIR_Describe(error, cause);
    return unreachable(name, cause);
}

int MPIR_Port_connect(const char *text, uint64_t deadline, int *result)
{
    port_name name;
    char copy[MPI_MAX_PORT_NAME];
    if (!port_name_read(trimmed(text, copy), &name))
        return bad_name(text, "is not one that MPI_Open_port gave");
    const int fd = new_socket();
    if (fd < 0)
        return system_error("make a socket");
    const int error = call(fd, &name, deadline);
    if (error)
        close(fd);
    else
        *result = fd;
    return error;
}
