/* What in some lines of CSV might need a closer look than a parser gives. */
#ifndef TF_TEXT_CSV_H
#define TF_TEXT_CSV_H

#include "base/compiler.h"

/* Each may be true needlessly, but is never false wrongly. */
typedef struct {
    bool leading_zero; /* a cell starts as 007 or 0x1F does */
    bool padding;      /* a cell starts or ends with a space or a tab */
    bool quote;        /* there is one */
} tf_csv_hints;

/* The lines start and end with a line break. */
tf_csv_hints tf_csv_survey(const uint8_t *lines, int64_t size, uint8_t separator, uint8_t quote);

#endif
