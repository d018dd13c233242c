/* Whether a byte is in its place follows from the three before it, so the check vectorises. */
#include "text/utf8.h"

#include "base/cpu.h"

#include <string.h>

bool tf_utf8_is_ascii(const void *text, int64_t size) {
    enum { STRIDE = 4096 };
    const uint8_t *bytes = text;
    uint8_t seen = 0;
    for (int64_t start = 0; start < size && seen < 0x80; start += STRIDE)
        for (int64_t i = start, end = tf_min(start + STRIDE, size); i < end; i++)
            seen |= bytes[i];
    return seen < 0x80;
}

/* Checks bytes [3, size). */
TF_INLINE bool has_fault(const uint8_t *bytes, int64_t size) {
    uint8_t fault = 0;
    for (int64_t i = 3; i < size; i++) {
        uint8_t byte = bytes[i], before = bytes[i - 1];
        uint8_t due = (before >= 0xC0) | (bytes[i - 2] >= 0xE0) | (bytes[i - 3] >= 0xF0);
        uint8_t overlong = ((byte & 0xFE) == 0xC0) | ((before == 0xE0) & (byte < 0xA0)) |
                           ((before == 0xF0) & (byte < 0x90));
        uint8_t surrogate = (before == 0xED) & (byte >= 0xA0);
        uint8_t too_large = (byte > 0xF4) | ((before == 0xF4) & (byte >= 0x90));
        fault |= (due ^ ((byte & 0xC0) == 0x80)) | overlong | surrogate | too_large;
    }
    return fault;
}

TF_TARGET_AVX2 static bool has_fault_avx2(const uint8_t *bytes, int64_t size) {
    return has_fault(bytes, size);
}

bool tf_utf8_is_valid(const void *text, int64_t size) {
    /* Both ends are checked beside zeros: three before the start, and one after the end. */
    const uint8_t *bytes = text;
    int64_t edge = tf_min(size, 3);
    uint8_t head[6] = {0}, tail[4] = {0};
    memcpy(head + 3, bytes, (size_t)edge);
    memcpy(tail + 3 - edge, bytes + size - edge, (size_t)edge);
    if (has_fault(head, sizeof head) || has_fault(tail, sizeof tail))
        return false;
    bool wide = tf_simd_current() >= TF_SIMD_AVX2;
    return !(wide ? has_fault_avx2(bytes, size) : has_fault(bytes, size));
}
