#include "text/csv.h"

#include "base/cpu.h"

typedef struct {
    uint8_t separator, quote;
} dialect;

TF_INLINE uint8_t is_edge(uint8_t byte, dialect marks) {
    return (byte == marks.separator) | (byte == marks.quote) | (byte == '\n') | (byte == '\r');
}

TF_INLINE uint8_t is_blank(uint8_t byte, dialect marks) {
    return ((byte == ' ') | (byte == '\t')) & (byte != marks.separator);
}

TF_INLINE void survey(const uint8_t *lines, int64_t size, dialect marks, tf_csv_hints *hints) {
    uint8_t zero = 0, padding = 0, quote = 0;
    for (int64_t i = 1; i + 1 < size; i++) {
        uint8_t here = lines[i], next = lines[i + 1], is_first = is_edge(lines[i - 1], marks);
        zero |= is_first & (here == '0') & (((uint8_t)(next - '0') < 10) | ((next | 0x20) == 'x'));
        padding |= is_blank(here, marks) & (is_first | is_edge(next, marks));
        quote |= here == marks.quote;
    }
    *hints = (tf_csv_hints){zero | padding, padding, quote}; /* padding may hide a zero */
}

TF_DISPATCH(survey_lines, survey,
            (const uint8_t *lines, int64_t size, dialect marks, tf_csv_hints *hints),
            (lines, size, marks, hints))

tf_csv_hints tf_csv_survey(const uint8_t *lines, int64_t size, uint8_t separator, uint8_t quote) {
    tf_csv_hints hints;
    survey_lines(lines, size, (dialect){separator, quote}, &hints);
    return hints;
}
