/* Between doubles and decimal digits, exactly. Signs, infinities and NaN are the caller's. */
#ifndef TF_TEXT_DECIMAL_H
#define TF_TEXT_DECIMAL_H

#include "text/digits.h"

/* No double has more than 767 significant digits. */
enum { TF_DECIMAL_MOST_DIGITS = 768 };

/* The number 0.digits * 10^point. Only zero leads with the digit 0, and its point is 1. */
typedef struct {
    int count, point;
    char digits[TF_DECIMAL_MOST_DIGITS + TF_TEXT_SLACK];
} tf_decimal;

/* The fewest digits that read back as `value`, and of those the nearest to it. */
void tf_decimal_shortest(tf_decimal *decimal, double value);

/* Rounded half to even, to so many places after the point. It may keep trailing zeros. */
void tf_decimal_to_places(tf_decimal *decimal, double value, int places);

/* Rounded half to even, to at least one significant digit. It has no trailing zeros. */
void tf_decimal_to_digits(tf_decimal *decimal, double value, int count);

/* The double nearest to digits * 10^power, unless that is too near a tie to tell. */
bool tf_decimal_value(uint64_t digits, int64_t power, double *value);

#endif
