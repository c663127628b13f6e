/* The memory through which a judge asks a rank what it waits for: see hang/judge.h. Each rank has a
 * board, from mpiexec or else in the node's memory. */
#ifndef SLUICE_WIRE_HANG_BOARD_H
#define SLUICE_WIRE_HANG_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HANG_BOARD_VERSION = 3,
    HANG_BOARD_SPACING = 64 * 1024, /* whole pages on any processor; most are never touched */
    HANG_MAX_ACCOUNTS = 12,
    HANG_MAX_AWAITED = 16,
    HANG_MAX_LOCKS = 8,
    HANG_MAX_FRAMES = 4
};

typedef struct hang_frame {
    uint64_t address; /* as the file gives it, wherever that is loaded */
    char file[512];
} hang_frame;

/* What one thread waits for. Keys are the same in every rank, and 0 stands for none. */
typedef struct hang_account {
    char call[64];
    bool is_polling;
    char text[2048];                              /* indented lines */
    int awaited_count, awaited[HANG_MAX_AWAITED]; /* ranks of the job */
    uint64_t collective_key;
    char collective[64]; /* the call that began it, which MPI_Wait's name does not tell; or empty */
    uint64_t wanted_lock_key, held_lock_keys[HANG_MAX_LOCKS];
    int frame_count;
    hang_frame frames[HANG_MAX_FRAMES]; /* the call's caller, and then that one's */
} hang_account;

/* How a rank failed. mpiexec reads it once the rank has aborted or died, which orders it. */
typedef struct hang_ending {
    uint64_t at_ns; /* by the monotonic clock; 0 unless it has crashed or aborted */
    int signal;     /* of a crash */
    bool saw_death; /* of another process, before that */
    hang_account place;
} hang_ending;

enum {
    HANG_MAY_MOVE = 1,      /* it is not stuck */
    HANG_USES_NETWORK = 2,  /* so it may yet learn that a rank has exited, which ends a wait */
    HANG_KEEPS_DEADLOCK = 4 /* SLUICE_KEEP_DEADLOCK */
};

/* One rank's answer to a question, or the sum of several ranks' answers. */
typedef struct hang_tally {
    uint64_t changes;
    int64_t in_flight;    /* packets sent on the network, less those received */
    uint64_t patience_ns; /* SLUICE_HANG_NOTICE */
    uint32_t accounts;
    uint32_t flags;
} hang_tally;

/* Its atomic words are sequentially consistent. They order a rank's stores before its tally, that
 * before the next question, and the question before the next look. */
typedef struct hang_board {
    _Atomic uint32_t question;  /* the judge's only word: a new number each time; 0 at first */
    _Atomic uint32_t tallied;   /* the question that `tally` answers */
    _Atomic uint32_t accounted; /* the question that `accounts` are being given for */
    _Atomic uint32_t account_count;
    hang_tally tally;
    _Atomic int pid;    /* not the rank's own, if that is a script */
    _Atomic int member; /* the same from MPI's first step; 0 in another PID namespace */
    hang_ending ending;
    hang_account accounts[HANG_MAX_ACCOUNTS];
} hang_board;

_Static_assert(sizeof(hang_board) <= HANG_BOARD_SPACING, "boards would overlap");

/* `boards` are those of a job or of a node, in a row. */
static inline hang_board *hang_board_at(void *boards, int index)
{
    return (hang_board *)((char *)boards + (size_t)index * HANG_BOARD_SPACING);
}

static inline bool hang_wants_accounts(uint32_t question)
{
    return question % 2 == 1;
}

static inline int hang_account_count(hang_board *board, uint32_t question)
{
    if (atomic_load(&board->accounted) != question)
        return 0;
    const uint32_t count = atomic_load(&board->account_count);
    return count < HANG_MAX_ACCOUNTS ? (int)count : HANG_MAX_ACCOUNTS;
}

#endif
