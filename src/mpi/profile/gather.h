/* Taking the sheets to rank 0, which asks one rank at a time and so needs room for just one. */
#ifndef SLUICE_MPIR_GATHER_H
#define SLUICE_MPIR_GATHER_H

#include "wire/profile_sheet.h"

/* All the job's ranks call it, and nothing writes to their sheets any more. */
void gather_and_report(profile_sheet *own);

#endif
