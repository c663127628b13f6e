/* A spawn request is one message a program, and one answer after the last. */
#include <stdio.h>
#include <string.h>

#include "pmi/pmi1/link.h"

/* Other servers pass texts on as they are, so only ours gets them escaped. */
static void add_text(wire_writer *request, const char *key, int index, const char *text)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, index < 0 ? "%s" : "%s%d", key, index);
    if (the_link.ours)
        wire_add_text(request, numbered, text);
    else
        wire_add(request, "%s=%s", numbered, text);
}

static void add_variables(wire_writer *request, const char *lines, int *count)
{
    while (*(lines += strspn(lines, "\n"))) {
        int length = (int)strcspn(lines, "\n");
        if (memchr(lines, '=', (size_t)length))
            wire_add(request, "arg%d=%.*s", ++*count, length, lines);
        lines += length;
    }
}

/* The protocol has no place for variables, and Slurm ignores the directory. So under other servers
 * env(1) sets both. */
static void add_command(wire_writer *request, const pmi_program *program)
{
    int count = 0;
    add_text(request, "execname", -1, the_link.ours ? program->command : "/usr/bin/env");
    if (!the_link.ours) {
        wire_add(request, "arg%d=--chdir=%s", ++count, program->directory);
        add_text(request, "arg", ++count, "--"); /* nothing of the user's is an option */
        add_variables(request, program->variables ? program->variables : "", &count);
        /* env would take such a path for a variable, so nice(1) runs it, and changes nothing. */
        if (strchr(program->command, '=')) {
            add_text(request, "arg", ++count, "/usr/bin/nice");
            add_text(request, "arg", ++count, "-n0");
        }
        add_text(request, "arg", ++count, program->command);
    }
    for (char *const *argument = program->arguments; argument && *argument; argument++)
        add_text(request, "arg", ++count, *argument);
    wire_add(request, "argcnt=%d", count);
}

static void add_info(wire_writer *request, const pmi_program *program)
{
    const pmi_info info[] = {
        {"wdir", the_link.ours ? program->directory : NULL},
        {"host", program->host},
        {"env", the_link.ours ? program->variables : NULL},
        {"resource_block", program->block},
    };
    enum { KEYS = sizeof info / sizeof *info };
    int count = 0;
    for (int i = 0; i < KEYS; i++)
        count += info[i].value != NULL;
    wire_add(request, "info_num=%d", count);
    for (int i = 0, index = 0; i < KEYS; i++) {
        if (info[i].value) {
            add_text(request, "info_key_", index, info[i].key);
            add_text(request, "info_val_", index++, info[i].value);
        }
    }
}

static wire_writer describe(const pmi_program *program, size_t index, size_t count, pmi_info preput)
{
    wire_writer request = wire_begin_lines("spawn");
    wire_add(&request, "nprocs=%d", program->size);
    wire_add(&request, "totspawns=%zu", count);
    wire_add(&request, "spawnssofar=%zu", index + 1);
    add_command(&request, program);
    wire_add(&request, "preput_num=1");
    wire_add(&request, "preput_key_0=%s", preput.key);
    wire_add_text(&request, "preput_val_0", preput.value);
    add_info(&request, program);
    return request;
}

int pmi1_spawn(const pmi_program *programs, size_t count, pmi_info preput)
{
    /* The protocol cannot take a message back, so the first goes only if the others can follow. */
    for (size_t i = 1; i < count; i++) {
        wire_writer request = describe(&programs[i], i, count, preput);
        TRY(pmi1_validate(&request));
    }
    int status = PMI_OK;
    for (size_t i = 0; i < count && status == PMI_OK; i++) {
        wire_writer request = describe(&programs[i], i, count, preput);
        status = i + 1 < count ? pmi1_tell(&request) : pmi1_ask(&request, NULL, PMI_ERROR);
    }
    return status;
}
