/* Failures below the binding layer: a status is returned, and the caller owns the message. */
#ifndef TF_BASE_ERROR_H
#define TF_BASE_ERROR_H

#include "base/compiler.h"

/* Each failure becomes the Python exception of the same name. */
typedef enum {
    TF_OK = 0,
    TF_MEMORY_ERROR,
    TF_VALUE_ERROR,
    TF_TYPE_ERROR,
    TF_INDEX_ERROR,
    TF_OVERFLOW_ERROR,
    TF_ZERO_DIVISION_ERROR,
    TF_STOPPED, /* by Python code that raised: the binding layer has its exception */
} tf_status;

/* Needs no initialising, and is meaningful only after a failure. */
typedef struct {
    tf_status status;
    char message[320];
} tf_error;

TF_COLD TF_PRINTF(3) void tf_error_set(tf_error *error, tf_status status, const char *format, ...);

/* For a function whose work is half done if it fails. */
#define TF_CHECKED __attribute__((warn_unused_result))

/* Fills `error` and evaluates to `status`: `return TF_FAIL(error, TF_VALUE_ERROR, "...")`. */
#define TF_FAIL(error, status, ...) (tf_error_set(error, status, __VA_ARGS__), status)

/* Returns from the calling function if `call` fails. */
#define TF_TRY(call)                      \
    do {                                  \
        tf_status tf_try_status = (call); \
        if (TF_UNLIKELY(tf_try_status))   \
            return tf_try_status;         \
    } while (0)

#endif
