/* Where a thread is in its Python script, if the process is CPython 3.9 to 3.15.
 *
 * mpi4py lets go of the GIL around MPI's calls, and taking it back could deadlock. But no other
 * thread changes this thread's frames, so they can be read without it. Python has no public call
 * that does so, and python.c therefore knows where each version keeps them. */
#ifndef SLUICE_PYTHON_H
#define SLUICE_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as all zeroes. */
typedef struct python_frame {
    const char *frame, *code;
    int instruction; /* its offset in the code */
} python_frame;

/* Steps to the calling thread's innermost frame, and from there outwards. Returns false at the end,
 * and in any other program. */
bool python_step(python_frame *at);
/* Equal for equal places, and much quicker than the text. */
uint64_t python_key(const python_frame *at);
/* Writes "/src/halo.py:31, in exchange". Returns false for the code of mpi4py and of Python's
 * importer, which tells the user nothing. */
bool python_describe(const python_frame *at, char *text, size_t size);
/* An address in the interpreter's code. Call it only after a step has succeeded. */
const void *python_interpreter(void);

#endif
