/* UTF-8 as Python decodes it: no surrogates, no overlong forms, nothing past U+10FFFF. */
#ifndef TF_TEXT_UTF8_H
#define TF_TEXT_UTF8_H

#include "base/compiler.h"

bool tf_utf8_is_ascii(const void *text, int64_t size);
bool tf_utf8_is_valid(const void *text, int64_t size);

TF_INLINE bool tf_utf8_is_continuation(uint8_t byte) {
    return (byte & 0xC0) == 0x80;
}

#endif
