/* For a test of one module: defines a function that the module names, but must not call. */
#ifndef SLUICE_TEST_NEVER_CALLED_H
#define SLUICE_TEST_NEVER_CALLED_H

#include "support/check.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEVER_CALLED(function)          \
    function                            \
    {                                   \
        FAIL("%s is called", __func__); \
    }

#endif
