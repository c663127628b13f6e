/* CUDA_VISIBLE_DEVICES and its kind. The lists that mpiexec inherits, and those that a program is
 * given, hide devices from it; the lists that we write show a rank only its own.
 *
 * Sets of devices have indexes into devices_all(). A NULL program stands for mpiexec itself. */
#ifndef SLUICE_MPIEXEC_VISIBILITY_H
#define SLUICE_MPIEXEC_VISIBILITY_H

#include "mpiexec/options/program.h"
#include "mpiexec/resources/devices.h"

/* Makes known the GPUs that only the program's lists tell of, by their UUIDs. */
void visibility_learn(const program *app);

/* Adds to `hidden` the devices that the program may not have. */
void visibility_add_hidden(const program *app, hwloc_bitmap_t hidden);

/* Adds the variables that show the program those of `chosen` that it may have, and no other GPU. */
void visibility_add_variables(const program *app, hwloc_const_bitmap_t chosen, strings *variables);

#endif
