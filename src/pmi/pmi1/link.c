/* One request is answered at a time, except that the end of a fence may come in between. */
#include "pmi/pmi1/link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

wire_link the_link;

static wire_reader reader;
static bool fence_done;

static int fail_transfer(int error)
{
    switch (error) {
    case ENOMEM:
        return pmi_out_of_memory();
    case EMSGSIZE:
        return pmi_fail(PMI_ERR_BAD_PARAM, "a message to or from the launcher is over %d bytes",
                        WIRE_MAX_MESSAGE);
    case EILSEQ:
        return pmi_fail(PMI_ERR_BAD_PARAM, "this launcher cannot take a text with a line break");
    case EPIPE:
        return pmi_fail(PMI_ERR_UNREACH, "the launcher is gone");
    case EBADF:
    case ENOTSOCK:
        return pmi_fail(PMI_ERR_UNREACH,
                        "cannot reach the launcher through PMI_FD=%d, which has been closed; a "
                        "wrapper must leave it open, and a program that a rank runs on its own "
                        "needs the PMI_ variables unset",
                        the_link.fd);
    default:
        return pmi_fail(PMI_ERR_UNREACH, "cannot reach the launcher through PMI_FD=%d: %s",
                        the_link.fd, strerror(error));
    }
}

static int receive(int timeout_ms, wire_descriptors *passed)
{
    poll(&(struct pollfd){the_link.fd, POLLIN, 0}, 1, timeout_ms);
    int error = wire_receive(&reader, the_link.fd, passed);
    return error && error != EAGAIN ? fail_transfer(error) : PMI_OK;
}

static bool next_answer(wire_message *answer)
{
    while (wire_next(&reader, answer)) {
        if (!wire_has(answer, "cmd", "barrier_out"))
            return true;
        fence_done = true;
    }
    return false;
}

static int judge(const wire_message *answer, int refusal)
{
    if (wire_get_int(answer, "rc", 0) == 0)
        return PMI_OK;
    const char *why = wire_unescape(wire_get(answer, "msg"));
    int status = wire_get_int(answer, "status", 0);
    if (status < 0 && why)
        return pmi_fail(status, "%s", why);
    return pmi_fail(refusal, "the launcher refused (%s)", why ? why : "it gave no reason");
}

static int exchange(wire_writer *request, wire_message *answer, wire_descriptors *passed)
{
    TRY(pmi1_tell(request));
    while (!next_answer(answer))
        TRY(receive(-1, passed));
    return PMI_OK;
}

int pmi1_tell(wire_writer *request)
{
    int error = wire_send(request, the_link.fd, NULL);
    return error ? fail_transfer(error) : PMI_OK;
}

int pmi1_validate(wire_writer *request)
{
    int error = wire_discard(request);
    return error ? fail_transfer(error) : PMI_OK;
}

int pmi1_ask(wire_writer *request, wire_message *answer, int refusal)
{
    wire_message unwanted;
    if (!answer)
        answer = &unwanted;
    TRY(exchange(request, answer, NULL));
    return judge(answer, refusal);
}

int pmi1_greet(wire_writer *request, wire_message *answer, wire_descriptors *passed)
{
    TRY(exchange(request, answer, passed));
    return judge(answer, PMI_ERR_UNREACH);
}

int pmi1_await_admission(void)
{
    wire_message answer;
    while (!next_answer(&answer))
        TRY(receive(-1, NULL));
    return judge(&answer, PMI_ERR_UNREACH);
}

int pmi1_ask_field(wire_writer *request, const char *key, char **value, int refusal)
{
    wire_message answer;
    TRY(pmi1_ask(request, &answer, refusal));
    *value = wire_get(&answer, key);
    return *value ? PMI_OK : pmi_fail(refusal, "the launcher's answer has no '%s'", key);
}

int pmi1_fence_start(void)
{
    wire_writer request = wire_begin("barrier_in");
    fence_done = false;
    return pmi1_tell(&request);
}

int pmi1_fence_wait(int timeout_ms, bool *done)
{
    int status = fence_done ? PMI_OK : receive(timeout_ms, NULL);
    wire_message stray;
    if (status == PMI_OK && next_answer(&stray))
        status = pmi_fail(PMI_ERROR, "the launcher answered a fence with '%s'", stray.fields);
    *done = fence_done;
    return status;
}

int pmi1_check(void)
{
    return poll(&(struct pollfd){the_link.fd, POLLRDHUP, 0}, 1, 0) > 0 ? fail_transfer(EPIPE)
                                                                       : PMI_OK;
}
