/* Collects garbage after each of the user's lines, and charges what is released to that line. */
#ifndef TF_PROF_TORTURE_H
#define TF_PROF_TORTURE_H

#include "prof/ledger.h"

/* On the calling thread, unless it is already traced. `is_library` maps a file name to a bool. */
void tf_torture_start(tf_locator *locate, PyObject *is_library);
void tf_torture_stop(void);

#endif
