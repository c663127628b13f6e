/* This is on the way of every job, so it reads a few pages and starts no ldd. */
#include "mpiexec/dropin/linkage.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 64, MAX_ENTRIES = 512 };

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Dyn) elf_entry;

typedef struct elf_file {
    int fd;
    elf_segment segments[MAX_SEGMENTS];
    elf_entry entries[MAX_ENTRIES]; /* of the dynamic segment */
    size_t segment_count, entry_count;
} elf_file;

/* Returns how many were read. */
static size_t read_items(int fd, void *items, size_t size, size_t count, uint64_t offset)
{
    const ssize_t bytes = pread(fd, items, size * count, (off_t)offset);
    return bytes > 0 ? (size_t)bytes / size : 0;
}

static void read_tables(elf_file *elf)
{
    elf_header header;
    if (read_items(elf->fd, &header, sizeof header, 1, 0) != 1 ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(elf_segment))
        return;
    elf->segment_count = read_items(elf->fd, elf->segments, sizeof(elf_segment),
                                    size_min(header.e_phnum, MAX_SEGMENTS), header.e_phoff);
    for (const elf_segment *each = elf->segments; each < elf->segments + elf->segment_count; each++)
        if (each->p_type == PT_DYNAMIC)
            elf->entry_count = read_items(elf->fd, elf->entries, sizeof(elf_entry),
                                          size_min(each->p_filesz / sizeof(elf_entry), MAX_ENTRIES),
                                          each->p_offset);
}

/* Where in the file an address lies, or 0. */
static uint64_t offset_of(const elf_file *elf, uint64_t address)
{
    for (const elf_segment *each = elf->segments; each < elf->segments + elf->segment_count; each++)
        if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz)
            return address - each->p_vaddr + each->p_offset;
    return 0;
}

static uint64_t find_string_table(const elf_file *elf)
{
    for (size_t i = 0; i < elf->entry_count; i++)
        if (elf->entries[i].d_tag == DT_STRTAB)
            return offset_of(elf, elf->entries[i].d_un.d_ptr);
    return 0;
}

static void collect(const elf_file *elf, linkage *links)
{
    const uint64_t table = find_string_table(elf);
    for (size_t i = 0; table > 0 && i < elf->entry_count; i++) {
        const elf_entry *entry = &elf->entries[i];
        char **path = entry->d_tag == DT_RPATH     ? &links->rpath
                      : entry->d_tag == DT_RUNPATH ? &links->runpath
                                                   : NULL;
        if (!path && entry->d_tag != DT_NEEDED)
            continue;
        char text[PATH_MAX];
        text[read_items(elf->fd, text, 1, sizeof text - 1, table + entry->d_un.d_val)] = '\0';
        if (!path)
            strings_add(&links->needed, "%s", text);
        else if (!*path)
            *path = text_of("%s", text);
    }
}

linkage linkage_read(const char *file)
{
    linkage links = {0};
    elf_file elf = {.fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (elf.fd >= 0) {
        read_tables(&elf);
        collect(&elf, &links);
        close(elf.fd);
    }
    return links;
}

void linkage_free(linkage *links)
{
    strings_free(&links->needed);
    free(links->rpath);
    free(links->runpath);
}
