/* Redirects one shared library's calls of another's functions. Off Linux it does nothing. */
#ifndef TF_PROF_REBIND_H
#define TF_PROF_REBIND_H

enum { TF_REBIND_MOST_SLOTS = 8 };

typedef struct {
    const char *name; /* NULL ends a list of these */
    void *function;
} tf_replacement;

/* What is needed to undo it. Zero to begin with. */
typedef struct {
    char *read_only_start, *read_only_end; /* the pages that the loader has sealed */
    int count;
    void **slots[TF_REBIND_MOST_SLOTS], *before[TF_REBIND_MOST_SLOTS];
} tf_rebinding;

/* The library is the one that holds the address `inside`. */
void tf_rebind_holder(tf_rebinding *self, const void *inside, const tf_replacement *replacements);

/* The library is the first, if any is loaded, whose file's name starts with `stem`. */
void tf_rebind_named(tf_rebinding *self, const char *stem, const tf_replacement *replacements);

void tf_rebind_undo(tf_rebinding *self);

#endif
