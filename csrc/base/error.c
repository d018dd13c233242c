#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tf_error_set(tf_error *error, tf_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
