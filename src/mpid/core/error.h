/* What the device's error codes tell its other parts. */
#ifndef SLUICE_ERROR_CODES_H
#define SLUICE_ERROR_CODES_H

#include <stdbool.h>

/* From now on *flag is set when an error says that another process has died. */
void error_flag_deaths(bool *flag);

#endif
