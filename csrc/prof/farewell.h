/*
 * A report after SIGTERM, SIGHUP or os._exit. The process may be deep in C with the GIL, and its
 * other threads must not run on. So it becomes another program, which makes the report from the
 * spool, and then ends as the script would have. Python does not know of the signal handlers, and
 * any that the script sets take their place.
 */
#ifndef TF_PROF_FAREWELL_H
#define TF_PROF_FAREWELL_H

/* Both end with NULL, and are kept. The command has room for one more word. NULL withdraws it. */
void tf_farewell_arrange(char **command, char *const *environment);

/* Sets the handlers again, where the script has put the default back. */
void tf_farewell_tend(void);

/*
 * `ending` is an exit status, or a signal's number negated. It is the command's last word, and
 * all signals are blocked. This returns only if no report can be made.
 */
void tf_farewell_say(int ending);

#endif
