#include "mpiexec/hang/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpiexec/common/common.h"
#include "mpiexec/streams/loop.h"

enum { PATIENCE_MS = 20000 /* for each run */ };

typedef struct site {
    const hang_frame *frame;
    bool is_looked_up;
    char *function, *line; /* NULL if not known */
} site;

static site *sites;
static size_t site_count;

static site *find_site(const hang_frame *frame)
{
    for (site *each = sites; each < sites + site_count; each++)
        if (each->frame->address == frame->address && strcmp(each->frame->file, frame->file) == 0)
            return each;
    return NULL;
}

void source_note(const hang_frame *frames, int count)
{
    for (const hang_frame *frame = frames; frame < frames + count; frame++)
        if (!find_site(frame)) {
            sites = grow(sites, site_count, sizeof *sites);
            sites[site_count++].frame = frame;
        }
}

void source_forget(void)
{
    for (; site_count > 0; site_count--) {
        free(sites[site_count - 1].function);
        free(sites[site_count - 1].line);
    }
    free(sites);
    sites = NULL;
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

static void read_all(int fd, FILE *into)
{
    const milliseconds deadline = loop_now() + PATIENCE_MS;
    char bytes[4 * KIB];
    for (milliseconds left; (left = deadline - loop_now()) > 0;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) <= 0)
            continue;
        const ssize_t count = read(fd, bytes, sizeof bytes);
        if (count <= 0)
            return;
        fwrite(bytes, 1, (size_t)count, into);
    }
}

/* What the command prints, which is nothing if it cannot be run. The caller frees it. */
static char *output_of(char **argv)
{
    char *text;
    size_t length;
    FILE *into = checked(open_memstream(&text, &length));
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) {
        const pid_t pid = start(argv, ends[1]);
        close(ends[1]);
        read_all(ends[0], into);
        close(ends[0]);
        if (pid > 0 && kill(pid, SIGKILL) == 0)
            waitpid(pid, NULL, 0);
    }
    fclose(into);
    return text;
}

/* addr2line gives two lines an address, with question marks for what it does not know. */
static char *take_line(char **rest)
{
    char *line = strsep(rest, "\n");
    if (!line || !line[0] || strchr(line, '?'))
        return NULL;
    const char *remark = strstr(line, " (discriminator");
    return text_of("%.*s", (int)(remark ? (size_t)(remark - line) : strlen(line)), line);
}

static void look_up_all_in(const char *file)
{
    strings argv = {0};
    strings_add(&argv, "addr2line");
    strings_add(&argv, "-Cfe");
    strings_add(&argv, "%s", file);
    for (const site *each = sites; each < sites + site_count; each++)
        if (strcmp(each->frame->file, file) == 0)
            strings_add(&argv, "%" PRIx64, each->frame->address);

    char *output = output_of(argv.items), *rest = output;
    for (site *each = sites; each < sites + site_count; each++)
        if (strcmp(each->frame->file, file) == 0) {
            each->is_looked_up = true;
            each->function = take_line(&rest);
            each->line = take_line(&rest);
        }
    free(output);
    strings_free(&argv);
}

/* ---- Printing ---- */

void source_print(FILE *out, const hang_frame *frames, int count)
{
    for (int i = 0; i < count; i++) {
        const site *at = find_site(&frames[i]);
        if (!at->is_looked_up)
            look_up_all_in(frames[i].file);
        fprintf(out, "    %s ", i == 0 ? "at" : "from");
        if (at->line)
            fputs(at->line, out);
        else
            fprintf(out, "%s+%#" PRIx64, frames[i].file, frames[i].address);
        fprintf(out, "%s%s\n", at->function ? ", in " : "", at->function ? at->function : "");
    }
}
