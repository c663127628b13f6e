#include "wire/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/basics.h"

enum { PATIENCE_MS = 20000 /* for each run */, MOST_IN_A_RUN = 1024, LONGEST_FILE = 512 };

void source_place_of(const struct link_map *object, const void *address,
                     char place[SOURCE_PLACE_SIZE])
{
    char file[LONGEST_FILE] = "";
    /* The loader has no name for the program itself. */
    if (object->l_name[0] || readlink("/proc/self/exe", file, sizeof file - 1) < 0)
        snprintf(file, sizeof file, "%s", object->l_name);
    snprintf(place, SOURCE_PLACE_SIZE, "%s+%#" PRIxPTR, file, (uintptr_t)address - object->l_addr);
}

/* ---- Running addr2line ---- */

/* Returns its process, or 0. */
static pid_t start(char **argv, int output)
{
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : pid;
}

/* Returns whether it came to the end in time. */
static bool read_all(int fd, FILE *into)
{
    const int64_t deadline = (int64_t)(clock_now_ns() / 1000000) + PATIENCE_MS;
    char bytes[4 * KIB];
    for (int64_t left; (left = deadline - (int64_t)(clock_now_ns() / 1000000)) > 0;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) <= 0)
            continue;
        const ssize_t count = read(fd, bytes, sizeof bytes);
        if (count <= 0)
            return true;
        fwrite(bytes, 1, (size_t)count, into);
    }
    return false;
}

/* What the command prints, which is nothing or NULL if it cannot be run. The caller frees it. */
static char *output_of(char **argv)
{
    char *text = NULL;
    size_t length;
    FILE *into = open_memstream(&text, &length);
    int ends[2];
    if (into && pipe2(ends, O_CLOEXEC) == 0) {
        const pid_t pid = start(argv, ends[1]);
        close(ends[1]);
        if (!read_all(ends[0], into) && pid > 0)
            kill(pid, SIGKILL);
        close(ends[0]);
        if (pid > 0)
            waitpid(pid, NULL, 0);
    }
    if (into)
        fclose(into);
    return text;
}

/* ---- Reading its answers ---- */

/* Where "+0x12f4" starts in the place of compiled code; NULL in any other. */
static const char *address_in(const char *place)
{
    const char *plus = strrchr(place, '+');
    const bool has_address =
        plus && strncmp(plus, "+0x", 3) == 0 && !plus[3 + strspn(plus + 3, "0123456789abcdef")];
    return has_address ? plus : NULL;
}

static bool is_in_file(const char *place, const char *file)
{
    const char *address = address_in(place);
    return address == place + strnlen(place, strlen(file)) && !strncmp(place, file, strlen(file));
}

/* addr2line gives two lines an address, with question marks for what it does not know. */
static const char *take_line(char **rest)
{
    char *line = strsep(rest, "\n");
    if (!line || !line[0] || strchr(line, '?'))
        return NULL;
    char *remark = strstr(line, " (discriminator");
    if (remark)
        *remark = '\0';
    return line;
}

static char *take_answer(char **rest, const char *place)
{
    const char *function = take_line(rest), *line = take_line(rest);
    char *text;
    const int length = asprintf(&text, "%s%s%s", line ? line : place, function ? ", in " : "",
                                function ? function : "");
    return length < 0 ? NULL : text;
}

/* Describes the first place, and those after it that are in the same file. */
static void describe_file(const char *const places[], size_t count, char *texts[])
{
    char file[SOURCE_PLACE_SIZE];
    snprintf(file, sizeof file, "%.*s", (int)(address_in(places[0]) - places[0]), places[0]);
    const char *argv[MOST_IN_A_RUN + 4] = {"addr2line", "-Cfe", file};
    size_t chosen[MOST_IN_A_RUN], taken = 0;
    for (size_t i = 0; i < count && taken < MOST_IN_A_RUN; i++)
        if (!texts[i] && is_in_file(places[i], file)) {
            argv[3 + taken] = address_in(places[i]) + 1;
            chosen[taken++] = i;
        }
    char *output = output_of((char **)argv), *rest = output;
    for (size_t i = 0; i < taken; i++)
        texts[chosen[i]] = take_answer(&rest, places[chosen[i]]);
    free(output);
}

void source_describe_all(const char *const places[], size_t count, char *texts[])
{
    for (size_t i = 0; i < count; i++)
        texts[i] = address_in(places[i]) ? NULL : strdup(places[i]);
    for (size_t i = 0; i < count; i++)
        if (!texts[i] && address_in(places[i]))
            describe_file(&places[i], count - i, &texts[i]);
}

const char *source_describe(const char *place, char *text, size_t size)
{
    char *found;
    source_describe_all(&place, 1, &found);
    snprintf(text, size, "%s", found ? found : place);
    free(found);
    return text;
}
