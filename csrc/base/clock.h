/* The time, for deciding when to look up from long work. */
#ifndef TF_BASE_CLOCK_H
#define TF_BASE_CLOCK_H

/* In seconds, from no moment in particular. It never goes back. */
double tf_clock_now(void);

/* Right to a few milliseconds, and quicker to read. */
double tf_clock_roughly(void);

#endif
