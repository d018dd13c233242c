/*
 * From the address of a code object to a function in the spool. An address is trusted only while
 * a reference pins its object. Any other is read afresh each time, and known by its contents.
 * All but tf_code_forget need the spool's lock.
 */
#ifndef TF_PROF_CODE_H
#define TF_PROF_CODE_H

#include "prof/peek.h"
#include "prof/spool.h"

/* 0 if there is no code object there, or no room for it. With the GIL, it is pinned. */
tf_ref tf_code_function(const void *code, tf_access access);

/* A function in C. `owner` may be NULL. */
tf_ref tf_code_builtin(const char *owner, const char *name);

int64_t tf_code_pinned(void);

/* Whether code that could be pinned has had to be peeked at, since this was last asked. */
bool tf_code_met_stranger(void);

/* Drops the pins. It needs the GIL, and a spool that is halted. */
void tf_code_forget(void);

#endif
