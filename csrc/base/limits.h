/* How much of the machine this process may use, given its affinity mask and its cgroups. */
#ifndef TF_BASE_LIMITS_H
#define TF_BASE_LIMITS_H

#include "base/error.h"

int tf_limits_cores(void);

/*
 * The bytes that can still be filled without swapping or being killed. The system grants larger
 * requests, so ask before making a result that is far larger than its inputs. It reads files.
 */
int64_t tf_limits_memory(void);

/* Whether a result of this size has room. A small one is taken to, without asking. */
bool tf_limits_allow(double bytes);

/* The same, failing with a TF_MEMORY_ERROR. `doing` is a word such as "sorting". */
tf_status tf_limits_require(double bytes, const char *doing, int64_t rows, tf_error *error);

#endif
