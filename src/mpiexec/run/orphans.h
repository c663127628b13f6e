/* Leaving behind no process that a rank has started. */
#ifndef SLUICE_MPIEXEC_ORPHANS_H
#define SLUICE_MPIEXEC_ORPHANS_H

/* From now on, a descendant whose parent dies becomes our child. Call it before any rank starts. */
void orphans_adopt(void);
void orphans_kill(void);

#endif
