/* An auditor for the loader (see rtld-audit), which notes the functions that a program calls. A
 * lazily bound program has the loader look each one up when it first calls it.
 *
 * A library's notes are in a file beside this auditor, named by the library's inode, with a slot
 * for each symbol. It is mapped, so that a note needs no system call, whatever limits the test has
 * put on itself. */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef FOLDER
#define FOLDER "."
#endif

static char (*slots)[64];
static size_t slot_count;

static int open_notes(const char *library)
{
    struct stat facts;
    char path[4096];
    if (stat(library, &facts) != 0)
        return -1;
    snprintf(path, sizeof path, "%s/%ju-%ju.calls", FOLDER, (uintmax_t)facts.st_dev,
             (uintmax_t)facts.st_ino);
    return open(path, O_RDWR);
}

unsigned la_version(unsigned version)
{
    return version;
}

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    if (map->l_name[0] == '\0')
        return LA_FLG_BINDFROM; /* the program */
    const int notes = slots ? -1 : open_notes(map->l_name);
    if (notes < 0)
        return 0;
    const size_t size = (size_t)lseek(notes, 0, SEEK_END);
    slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, notes, 0);
    slot_count = slots == MAP_FAILED ? 0 : size / sizeof *slots;
    close(notes);
    return LA_FLG_BINDTO;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to,
                       unsigned *flags, const char *name)
{
    (void)from, (void)to;
    if (index < slot_count && !(*flags & LA_SYMB_DLSYM))
        memcpy(slots[index], name, strnlen(name, sizeof *slots - 1));
    return symbol->st_value;
}
