/* Messages that a matched probe has claimed. */
#ifndef SLUICE_MPIR_MESSAGE_H
#define SLUICE_MPIR_MESSAGE_H

/* Sets up MPI_MESSAGE_NO_PROC. */
void MPIR_Message_set_up(void);

#endif
