/* A rank's side of --profile and --trace.
 *
 *     timing.c      times each call, and finds how much of it was waiting
 *     stopwatch.h   is its clock
 *     arguments.c   takes bytes and messages from a call's arguments
 *     messages.c    numbers the messages, so that both ends of an arrow agree
 *     sheet.c       writes it all down
 *     gather.c      takes the sheets to rank 0, unless mpiexec reads them
 *
 * src/profile makes the report. The functions here do nothing unless one of the two is asked for.
 */
#ifndef SLUICE_MPIR_PROFILE_H
#define SLUICE_MPIR_PROFILE_H

/* When the device has started, and before it ends. */
int MPIR_Profile_start(void);
void MPIR_Profile_stop(void);
/* Once all ranks are in MPI_Finalize. */
void MPIR_Profile_finalize(void);
/* MPI_Pcontrol, which works at any time. */
void MPIR_Profile_control(int level);

#endif
