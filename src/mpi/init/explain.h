/* What the device cannot know when it reports a hang: names, locks, and requests of our own. */
#ifndef SLUICE_MPIR_EXPLAIN_H
#define SLUICE_MPIR_EXPLAIN_H

#include "include/mpid.h"

extern const MPID_Explainer MPIR_explainer;

#endif
