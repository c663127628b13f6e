/* The memory through which mpiexec asks its ranks what they wait for. Each rank maps its own board.
 *
 * The proof of a deadlock. A rank is stuck while all its threads wait in MPI with nothing to do,
 * and only another rank could change that. It counts `changes` up on getting stuck, and again
 * before it answers anything or leaves a wait after that has ended.
 *
 *  1. mpiexec sees that every rank is stuck, notes their counts, and then asks a question.
 *  2. Each waiting thread that sees the question looks for work once more, and only then answers.
 *  3. mpiexec sees that all answers are complete, and then that the counts are still the same.
 *
 * The first rank to move after 1 would need something that another had stored before it got stuck.
 * That came before the question, so the rank has found it by 2, and its count differs in 3. No
 * clock takes part: a rank that is slow or stopped only delays the proof.
 *
 * A look may itself send a packet and yet find no work, as when a rank that is ending withdraws a
 * message. So 2 and 3 are done twice, which shows that the rings are empty. */
#ifndef SLUICE_WIRE_HANG_BOARD_H
#define SLUICE_WIRE_HANG_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    HANG_BOARD_VERSION = 2,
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

typedef struct hang_board {
    _Atomic uint32_t question; /* mpiexec's only word: a new number each time, or 0 */
    _Atomic uint32_t changes;  /* odd while the rank is stuck */
    _Atomic uint32_t answered; /* the question that the rest is about */
    _Atomic uint32_t account_count;
    _Atomic bool is_complete; /* every thread that may call MPI has answered */
    _Atomic int pid;          /* not the rank's own, if that is a script */
    _Atomic int member;       /* the same from MPI's first step; 0 in another PID namespace */
    hang_ending ending;
    hang_account accounts[HANG_MAX_ACCOUNTS];
} hang_board;

_Static_assert(sizeof(hang_board) <= HANG_BOARD_SPACING, "boards would overlap");

static inline bool hang_is_stuck(uint32_t changes)
{
    return changes % 2 == 1;
}

#endif
