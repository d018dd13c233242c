/* Choosing rows: by a mask, which is counted and then turned into positions; or by positions. */
#include "gpu/warps.cuh"

#include "vm/numbers.h"

TF_INLINE bool is_set(const uint8_t *flags, const uint8_t *valid, int64_t row, int64_t end) {
    return row < end && flags[row] && (!valid || valid[row]);
}

/* Each warp has a stretch of `span` rows, a multiple of 32, and counts the flags set in it. */
TF_KERNEL count_flags(const uint8_t *flags, const uint8_t *valid, int64_t n_rows, int64_t span,
                      uint64_t *counts) {
    int64_t warp = tf_first_item() / TF_LANES, end = tf_min((warp + 1) * span, n_rows);
    uint32_t count = 0;
    for (int64_t row = warp * span + tf_lane(); row < end; row += TF_LANES)
        count += is_set(flags, valid, row, end);
    tf_tally(&counts[warp], count);
}

/* One block turns counts into those before each, and adds their total as one more. */
TF_KERNEL accumulate(int64_t *counts, int64_t n_counts) {
    __shared__ int64_t totals[TF_THREADS];
    int64_t share = tf_pieces(n_counts, TF_THREADS), first = threadIdx.x * share;
    int64_t end = tf_min(first + share, n_counts), total = 0;
    for (int64_t i = first; i < end; i++)
        total += counts[i];
    totals[threadIdx.x] = total;
    __syncthreads();
    int64_t before = 0;
    for (unsigned earlier = 0; earlier < threadIdx.x; earlier++)
        before += totals[earlier];
    for (int64_t i = first; i < end; i++) {
        int64_t count = counts[i];
        counts[i] = before;
        before += count;
    }
    if (threadIdx.x == TF_THREADS - 1)
        counts[n_counts] = before;
}

TF_KERNEL find_flags(const uint8_t *flags, const uint8_t *valid, int64_t n_rows, int64_t span,
                     const int64_t *starts, int64_t *positions) {
    int64_t warp = tf_first_item() / TF_LANES, end = tf_min((warp + 1) * span, n_rows);
    int64_t next = starts[warp];
    for (int64_t first = warp * span; first < end; first += TF_LANES) {
        int64_t row = first + tf_lane();
        uint32_t found = __ballot_sync(TF_ALL_LANES, is_set(flags, valid, row, end));
        if (found >> tf_lane() & 1)
            positions[next + __popc(tf_earlier_lanes(found))] = row;
        next += __popc(found);
    }
}

/* Negative ones count from the end. Counts those that are out of range. */
TF_KERNEL check_positions(const void *given, int64_t layout, int64_t count, int64_t n_rows,
                          int64_t *positions, uint64_t *n_wrong) {
    uint32_t wrong = 0;
    TF_FOR_EACH(i, count) {
        int64_t row = tf_integer_at(given, (tf_type_id)layout, i);
        positions[i] = row < 0 && tf_type_is_signed((tf_type_id)layout) ? row + n_rows : row;
        wrong += (uint64_t)positions[i] >= (uint64_t)n_rows;
    }
    tf_tally(n_wrong, wrong);
}

TF_KERNEL count_up(int64_t *positions, int64_t count, int64_t start, int64_t step) {
    TF_FOR_EACH(i, count) {
        positions[i] = start + i * step;
    }
}

TF_INLINE void move(void *to, int64_t i, const void *from, int64_t j, int64_t width) {
    if (width == 8)
        ((uint64_t *)to)[i] = ((const uint64_t *)from)[j];
    else if (width == 4)
        ((uint32_t *)to)[i] = ((const uint32_t *)from)[j];
    else if (width == 2)
        ((uint16_t *)to)[i] = ((const uint16_t *)from)[j];
    else
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[j];
}

/* Without positions, item i comes from i * step. */
TF_KERNEL gather(const void *from, int64_t width, const int64_t *positions, int64_t step,
                 int64_t count, void *to) {
    TF_FOR_EACH(i, count) {
        move(to, i, from, positions ? positions[i] : i * step, width);
    }
}

TF_KERNEL scatter(const void *from, int64_t width, const int64_t *positions, int64_t count,
                  void *to) {
    TF_FOR_EACH(i, count) {
        move(to, positions[i], from, i, width);
    }
}

/* Makes another library's matrix contiguous. The size of an item and the strides are in bytes. */
TF_KERNEL compact(const uint8_t *from, int64_t size, int64_t down, int64_t across, int64_t width,
                  int64_t count, uint8_t *to) {
    TF_FOR_EACH(i, count) {
        const uint8_t *item = from + i / width * down + i % width * across;
        for (int64_t byte = 0; byte < size; byte++)
            to[i * size + byte] = item[byte];
    }
}
