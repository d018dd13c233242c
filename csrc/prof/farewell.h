/*
 * A report after SIGTERM. The process may be deep in C with the GIL, so the handler has another
 * process make the report from the spool, and then dies as it would have. Python does not know of
 * the handler, and one that the script sets takes its place.
 */
#ifndef TF_PROF_FAREWELL_H
#define TF_PROF_FAREWELL_H

/* Both end with NULL, and are kept. A NULL command withdraws it. */
void tf_farewell_arrange(char *const *command, char *const *environment);

/* Sets the handler again, if the script has put the default back. */
void tf_farewell_tend(void);

#endif
