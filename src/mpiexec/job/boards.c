/* The boards' words are sequentially consistent, so the steps of the proof keep their order. */
#include "mpiexec/job/boards.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/limit.h"

typedef struct boards {
    int fd;
    char *memory;
} boards;

static size_t size_for(const job *own)
{
    return (size_t)own->size * HANG_BOARD_SPACING;
}

static boards *boards_new(size_t size)
{
    if (!limit_allows_file(size))
        return NULL;
    const int fd = memfd_create("sluice-boards", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *memory = ftruncate(fd, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    boards *made = allocate(1, sizeof *made);
    *made = (boards){fd, memory};
    return made;
}

int boards_descriptor(job *own)
{
    if (!own->boards)
        own->boards = boards_new(size_for(own));
    return own->boards ? own->boards->fd : -1;
}

void boards_free(job *own)
{
    if (!own->boards)
        return;
    munmap(own->boards->memory, size_for(own));
    close(own->boards->fd);
    free(own->boards);
}

hang_board *board_of(const rank *member)
{
    const boards *all = member->job->boards;
    return all ? hang_board_at(all->memory, member->number) : NULL;
}

pid_t board_member(const rank *member)
{
    hang_board *board = board_of(member);
    return board ? atomic_load(&board->member) : 0;
}

hang_ending board_ending(const rank *member)
{
    const hang_board *board = board_of(member);
    return board ? board->ending : (hang_ending){0};
}

void board_forget_program(const rank *member)
{
    hang_board *board = board_of(member);
    if (!board)
        return;
    atomic_store(&board->member, 0);
    board->ending = (hang_ending){0};
}

void boards_post(uint32_t question)
{
    for (const job *each = jobs; each; each = each->next)
        for (int i = 0; each->boards && i < each->size; i++)
            if (atomic_load(&board_of(&each->ranks[i])->question) != question)
                atomic_store(&board_of(&each->ranks[i])->question, question);
}
