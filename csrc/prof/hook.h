/*
 * The profile hook in the sample mode. While it is set, every call is slow, so it is set only for
 * a burst, when samples hold code that is not pinned. It pins what is running and what is called.
 */
#ifndef TF_PROF_HOOK_H
#define TF_PROF_HOOK_H

#include "prof/peek.h"

/* Both need the GIL. Starting sets the hook for a first burst. */
void tf_hook_start(void);
void tf_hook_stop(void);

/* For the ticker, without the spool's lock: begins or ends a burst, when one is due. */
void tf_hook_tend(int64_t now, bool wanted);

/* For the timer's signal handler. */
void tf_hook_nudge(void);

/* How many code objects the hook has pinned since the start. */
int64_t tf_hook_identified(void);

#endif
