/*
 * A block is read as words, with a word that changes nothing in place of each null. The words are
 * then scattered to their groups' totals; or, if all are of one group, folded in vectors.
 */
#include "relation/steps.h"

#include "base/cpu.h"

enum {
    WAYS = 16
}; /* sums side by side: the same for every instruction set, and so is the result */

typedef union {
    uint64_t words[TF_BLOCK];
    double reals[TF_BLOCK];
} terms;

static uint64_t bias_of(const tf_column *column) {
    return tf_ordinal_bias(tf_storage_of(column->type));
}

/* As a cast, but in vectors, which before AVX-512 have none: each half is a mantissa. */
TF_INLINE double as_real(uint64_t word) {
    double high = (tf_word){word >> 32 | (tf_word){.real = 0x1p84}.bits}.real;
    double low = (tf_word){(word & UINT32_MAX) | (tf_word){.real = 0x1p52}.bits}.real;
    return high - (0x1p84 + 0x1p52) + low;
}

TF_INLINE double distance(uint64_t a, uint64_t b) {
    return as_real(a > b ? a - b : b - a);
}

TF_INLINE void read_squares(const tf_tally *tally, tf_block block, const int64_t *ids, bool alike,
                            terms *read) {
    const tf_word *centres = tally->centres;
    tf_word shared = centres[ids[0]];
    if (tf_type_is_float(tally->column->type->id)) {
        tf_block_reals(tally->column, block, read->reals);
        for (int64_t i = 0; i < block.count; i++)
            read->reals[i] -= alike ? shared.real : centres[ids[i]].real;
    } else {
        uint64_t words[TF_BLOCK];
        tf_block_ordinals(tally->column, block, 0, words);
        for (int64_t i = 0; i < block.count; i++)
            read->reals[i] = distance(words[i], alike ? shared.bits : centres[ids[i]].bits);
    }
    for (int64_t i = 0; i < block.count; i++)
        read->reals[i] *= read->reals[i];
}

TF_INLINE void read_terms(const tf_tally *tally, tf_block block, const int64_t *ids, bool alike,
                          terms *read) {
    const tf_column *column = tally->column;
    tf_tally_kind kind = tally->kind;
    assert(column || kind == TF_TALLY_COUNT);
    if (kind == TF_TALLY_COUNT) {
        for (int64_t i = 0; i < block.count; i++)
            read->words[i] = 1;
    } else if (kind == TF_TALLY_FIRST || kind == TF_TALLY_LAST) {
        for (int64_t i = 0; i < block.count; i++) {
            uint64_t row = (uint64_t)tf_block_row(block, i);
            read->words[i] = kind == TF_TALLY_FIRST ? ~row : row + 1;
        }
    } else if (kind == TF_TALLY_REALS) {
        tf_block_reals(column, block, read->reals);
    } else if (kind == TF_TALLY_SQUARES) {
        read_squares(tally, block, ids, alike, read);
    } else {
        tf_block_ordinals(column, block, kind == TF_TALLY_NARROW ? bias_of(column) : 0,
                          read->words);
        uint64_t turn = tf_tally_turn(column->type);
        for (int64_t i = 0; kind == TF_TALLY_LEAST && i < block.count; i++)
            read->words[i] = ~(read->words[i] + turn);
    }
    if (column)
        tf_block_fill_nulls(column, block, kind == TF_TALLY_WIDE ? bias_of(column) : 0,
                            read->words);
}

TF_INLINE void add_words(uint64_t *restrict totals, const uint64_t *words, const int64_t *ids,
                         int64_t count, bool alike) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        if (alike)
            sum += words[i];
        else
            totals[ids[i]] += words[i];
    }
    totals[ids[0]] += sum;
}

TF_INLINE void add_wide(tf_wide *restrict totals, const uint64_t *words, uint64_t bias,
                        const int64_t *ids, int64_t count, bool alike) {
    if (!alike) {
        for (int64_t i = 0; i < count; i++)
            totals[ids[i]] += (tf_wide)words[i] - bias;
        return;
    }
    uint64_t low = 0, high = 0;
    for (int64_t i = 0; i < count; i++) {
        low += words[i] & UINT32_MAX;
        high += words[i] >> 32;
    }
    totals[ids[0]] += ((tf_wide)high << 32) + low - (tf_wide)bias * count;
}

/* Folding takes about as long as reading, so it fetches the next block's values meanwhile. */
TF_INLINE void add_reals(tf_sum *restrict totals, const double *reals, const int64_t *ids,
                         const tf_column *column, tf_block block, bool alike) {
    int64_t i = 0, count = block.count, width = column->type->width;
    const char *next = (const char *)tf_buffer_host(column->values) +
                       (column->offset + block.start + count) * width;
    if (alike && count >= WAYS) {
        double rounded[WAYS] = {0}, lost[WAYS] = {0};
        for (; i + WAYS <= count; i += WAYS) {
            __builtin_prefetch(next + i * width);
            __builtin_prefetch(next + (i + WAYS / 2) * width);
#pragma GCC unroll 1 /* so that this is the loop that is vectorised */
            for (int way = 0; way < WAYS; way++) {
                tf_sum sum = {rounded[way], lost[way]};
                tf_sum_add(&sum, reals[i + way]);
                rounded[way] = sum.rounded;
                lost[way] = sum.lost;
            }
        }
        for (int way = 0; way < WAYS; way++)
            tf_sum_merge(&totals[ids[0]], (tf_sum){rounded[way], lost[way]});
    }
    for (; i < count; i++)
        tf_sum_add(&totals[ids[i]], reals[i]);
}

TF_INLINE uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

TF_INLINE void keep_most(uint64_t *restrict totals, const uint64_t *words, const int64_t *ids,
                         int64_t count, bool alike) {
    uint64_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        if (alike)
            most = greater(most, words[i]);
        else
            totals[ids[i]] = greater(totals[ids[i]], words[i]);
    }
    totals[ids[0]] = greater(totals[ids[0]], most);
}

TF_INLINE void fold(const tf_tally *tally, void *totals, tf_block block, const int64_t *ids,
                    bool alike) {
    terms read;
    read_terms(tally, block, ids, alike, &read);
    if (tally->kind == TF_TALLY_COUNT || tally->kind == TF_TALLY_NARROW)
        add_words(totals, read.words, ids, block.count, alike);
    else if (tally->kind == TF_TALLY_WIDE)
        add_wide(totals, read.words, bias_of(tally->column), ids, block.count, alike);
    else if (tally->kind == TF_TALLY_REALS || tally->kind == TF_TALLY_SQUARES)
        add_reals(totals, read.reals, ids, tally->column, block, alike);
    else
        keep_most(totals, read.words, ids, block.count, alike);
}

TF_DISPATCH(fold_block, fold,
            (const tf_tally *tally, void *totals, tf_block block, const int64_t *ids, bool alike),
            (tally, totals, block, ids, alike))

static void offer_row(const tf_tally *tally, int64_t *best, int64_t row) {
    if (*best) {
        int order = tf_cells_compare(tally->column, row, tally->column, *best - 1);
        if (tally->kind == TF_TALLY_MOST_ROW ? order <= 0 : order >= 0)
            return;
    }
    *best = row + 1;
}

/* A group's total is where its next item goes. */
static void place(const tf_tally *tally, int64_t *restrict next, tf_block block,
                  const int64_t *ids) {
    const tf_column *column = tally->column;
    uint64_t words[TF_BLOCK], *restrict placed = tally->placed;
    if (column)
        tf_block_ordinals(column, block, 0, words);
    else
        for (int64_t i = 0; i < block.count; i++)
            words[i] = (uint64_t)tf_block_row(block, i);
    bool whole = !column || column->null_count == 0;
    for (int64_t i = 0; i < block.count; i++) {
        if (whole || tf_column_is_valid(column, tf_block_row(block, i))) {
            int64_t at = next[ids[i]]++;
            placed[at] = words[i];
            __builtin_prefetch(placed + at + 8, 1); /* the buffer has that much to spare */
        }
    }
}

static int64_t count_valid(const tf_column *column, tf_block block) {
    if (!column || !column->validity)
        return block.count;
    return tf_bits_count(tf_buffer_host(column->validity), column->offset + block.start,
                         block.count);
}

static bool keeps_a_row(tf_tally_kind kind) {
    return kind == TF_TALLY_MOST_ROW || kind == TF_TALLY_LEAST_ROW;
}

void tf_step_block(const tf_tally *tally, void *totals, tf_block block, const int64_t *ids,
                   bool alike) {
    if (block.count == 0 || (tally->column && tally->column->null_count == tally->column->length))
        return;
    if (tally->kind == TF_TALLY_PLACE) {
        place(tally, totals, block, ids);
    } else if (tally->column && keeps_a_row(tally->kind)) {
        for (int64_t i = 0; i < block.count; i++)
            if (tf_column_is_valid(tally->column, tf_block_row(block, i)))
                offer_row(tally, (int64_t *)totals + ids[i], tf_block_row(block, i));
    } else if (tally->kind == TF_TALLY_COUNT && alike && !block.rows) {
        ((int64_t *)totals)[ids[0]] += count_valid(tally->column, block);
    } else {
        fold_block(tally, totals, block, ids, alike);
    }
}

void tf_step_merge(const tf_tally *tally, void *totals, const void *later, int64_t count) {
    tf_tally_kind kind = tally->kind;
    uint64_t *words = totals;
    const uint64_t *others = later;
    for (int64_t i = 0; i < count; i++) {
        if (kind == TF_TALLY_COUNT || kind == TF_TALLY_NARROW)
            words[i] += others[i];
        else if (kind == TF_TALLY_WIDE)
            ((tf_wide *)totals)[i] += ((const tf_wide *)later)[i];
        else if (kind == TF_TALLY_REALS || kind == TF_TALLY_SQUARES)
            tf_sum_merge((tf_sum *)totals + i, ((const tf_sum *)later)[i]);
        else if (!keeps_a_row(kind))
            words[i] = greater(words[i], others[i]);
        else if (others[i])
            offer_row(tally, (int64_t *)totals + i, (int64_t)others[i] - 1);
    }
}
