/*
 * Hoare's selection, around random pivots, with a partition that has no branch to mispredict.
 * A long column is first narrowed to the few values between two from a sample (Floyd and Rivest,
 * "Expected time bounds for selection", 1975).
 */
#include "relation/select.h"

#include "base/cpu.h"

enum {
    LONG_COLUMN = 1 << 16, /* values */
    SAMPLE = 1 << 12,
    MARGIN = 128,     /* ranks of the sample: four standard deviations at the median */
    ROOM_SHARE = 8,   /* twice the share of the values that the margins are likely to hold */
    BRACKET_COST = 1, /* of a row */
};

TF_INLINE int64_t partition_some(uint64_t *words, int64_t start, int64_t end, uint64_t bound,
                                 int64_t below) {
    for (int64_t i = start; i < end; i++) {
        uint64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < bound;
    }
    return below;
}

/* Moves the words below `bound` to the front, and returns how many they are; or -1 if stopped. */
TF_INLINE int64_t partition(uint64_t *words, int64_t count, uint64_t bound, bool is_long) {
    int64_t below = 0, start = 0;
    for (; is_long && count - start > TF_STRETCH; start += TF_STRETCH) {
        if (tf_lookout_stops_task())
            return -1;
        below = partition_some(words, start, start + TF_STRETCH, bound, below);
    }
    return partition_some(words, start, count, bound, below);
}

static uint64_t any_of(const uint64_t *words, int64_t count, tf_random *random) {
    int64_t at = tf_random_below(random, count);
    assert(at >= 0 && at < count);
    return words[at];
}

static uint64_t choose_pivot(const uint64_t *words, int64_t count, tf_random *random) {
    uint64_t a = any_of(words, count, random), b = any_of(words, count, random);
    uint64_t c = any_of(words, count, random);
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

TF_INLINE void narrow(uint64_t *words, int64_t count, int64_t rank, tf_random *random,
                      bool is_long) {
    while (count > 1) {
        uint64_t pivot = choose_pivot(words, count, random);
        int64_t below = partition(words, count, pivot, is_long);
        if (below == 0) { /* the pivot is the least, and may have many equals */
            below = pivot == UINT64_MAX ? count : partition(words, count, pivot + 1, is_long);
            if (rank < below)
                return;
        }
        if (is_long && below < 0)
            return;
        if (rank < below) {
            count = below;
        } else {
            words += below;
            count -= below;
            rank -= below;
        }
    }
}

void tf_select(uint64_t *words, int64_t count, int64_t rank, tf_random *random) {
    if (TF_UNLIKELY(count > TF_STRETCH))
        narrow(words, count, rank, random, true);
    else
        narrow(words, count, rank, random, false);
}

typedef struct {
    int64_t below_low, at_low, within, nans; /* `within` counts both bounds too */
} census;

typedef struct {
    const tf_column *column;
    uint64_t low, high;
    uint64_t *between; /* the ordinals strictly between them, in any order */
    int64_t room, ranks[2];
    uint64_t found[2]; /* the ordinals of those ranks */
    _Atomic int64_t n_between, below_low, up_to_low, up_to_high, nans;
} bracket;

static void choose_bounds(bracket *self, int64_t rank, int64_t count) {
    const tf_column *column = self->column;
    uint64_t sample[SAMPLE] = {0};
    tf_random random = {0};
    for (int taken = 0; taken < SAMPLE;) {
        int64_t row = tf_random_below(&random, column->length);
        sample[taken] = tf_ordinal_at(tf_buffer_host(column->values), tf_storage_of(column->type),
                                      column->offset + row);
        taken += tf_column_is_valid(column, row);
    }
    int64_t centre = (int64_t)((double)rank / (double)count * SAMPLE);
    assert(centre >= 0 && centre <= SAMPLE);
    if (centre >= MARGIN) {
        tf_select(sample, SAMPLE, centre - MARGIN, &random);
        self->low = sample[centre - MARGIN];
    }
    if (centre + MARGIN < SAMPLE) {
        tf_select(sample, SAMPLE, centre + MARGIN, &random);
        self->high = sample[centre + MARGIN];
    }
}

TF_INLINE void count_words(const bracket *self, const uint64_t *words, int64_t count, census *sum,
                           uint64_t *restrict between) {
    census seen = *sum;
    uint64_t low = self->low, high = self->high;
    for (int64_t start = 0; start < count; start += 64, words += 64) {
        uint64_t inside = 0;
        for (int64_t i = 0, end = tf_min(64, count - start); i < end; i++) {
            seen.below_low += words[i] < low;
            seen.nans += words[i] == TF_NAN_ORDINAL;
            inside |= tf_lane_bits[i] & -(uint64_t)(words[i] - low <= high - low);
        }
        between[start / 64] = inside;
    }
    *sum = seen;
}

TF_DISPATCH(take_census, count_words,
            (const bracket *self, const uint64_t *words, int64_t count, census *sum,
             uint64_t *between),
            (self, words, count, sum, between))

static void keep(bracket *self, const uint64_t *words, int64_t count) {
    int64_t at = atomic_fetch_add(&self->n_between, count);
    if (at + count <= self->room)
        memcpy(self->between + at, words, (size_t)count * sizeof *words);
}

static void bracket_chunk(void *context, int64_t chunk) {
    bracket *self = context;
    census seen = {0};
    uint64_t words[TF_BLOCK], kept[2 * TF_BLOCK];
    int64_t n_kept = 0, end = tf_chunk_end(chunk, self->column->length);
    for (int64_t start = chunk * TF_CHUNK; start < end; start += TF_BLOCK) {
        tf_block block = tf_block_at(start, end);
        uint64_t between[TF_BLOCK / 64];
        tf_block_ordinals(self->column, block, 0, words);
        tf_block_fill_nulls(self->column, block, UINT64_MAX, words);
        take_census(self, words, block.count, &seen, between);
        for (int64_t w = 0; w < tf_bits_words(block.count); w++)
            while (between[w]) {
                uint64_t word = kept[n_kept] = words[64 * w + tf_bits_pop(&between[w])];
                seen.at_low += word == self->low;
                seen.within++;
                n_kept += (word != self->low) & (word != self->high);
            }
        if (n_kept >= TF_BLOCK || start + TF_BLOCK >= end) {
            keep(self, kept, n_kept);
            n_kept = 0;
        }
    }
    self->below_low += seen.below_low;
    self->up_to_low += seen.below_low + seen.at_low;
    self->up_to_high += seen.below_low + seen.within;
    self->nans += seen.nans;
}

/* If the rank before it has just been selected, this is the least of those that follow. */
static uint64_t ordinal_of_rank(const bracket *self, int64_t rank, bool follows) {
    int64_t place = rank - self->up_to_low, count = self->n_between;
    if (place < 0 || place >= count)
        return place < 0 ? self->low : self->high;
    if (!follows)
        tf_select(self->between, count, place, &(tf_random){0});
    uint64_t least = self->between[place];
    for (int64_t i = place; follows && i < count; i++)
        least = self->between[i] < least ? self->between[i] : least;
    return least;
}

static void find_rank(void *context, int64_t which) {
    bracket *self = context;
    self->found[which] = ordinal_of_rank(self, self->ranks[which], which == 1);
}

tf_status tf_select_neighbours(const tf_column *column, tf_neighbours *neighbours,
                               tf_progress *progress, tf_error *error) {
    int64_t count = column->length - column->null_count, rank = neighbours->rank;
    neighbours->found = false;
    if (count < LONG_COLUMN)
        return TF_OK;
    tf_buffer *between = tf_buffer_new(count / ROOM_SHARE, 8, error);
    if (!between)
        return TF_MEMORY_ERROR;
    bracket self = {column, 0, UINT64_MAX, tf_buffer_host(between), .room = count / ROOM_SHARE};
    choose_bounds(&self, rank, count);
    tf_status status =
        tf_progress_run(progress, bracket_chunk, &self, tf_pieces(column->length, TF_CHUNK),
                        BRACKET_COST * TF_CHUNK, error);
    int64_t next = tf_min(rank + 1, count - 1);
    if (status == TF_OK && self.n_between <= self.room && rank >= self.below_low &&
        next < self.up_to_high) {
        self.ranks[0] = rank;
        self.ranks[1] = next;
        status = tf_pool_run_alone(find_rank, &self, 2, error);
        *neighbours =
            (tf_neighbours){rank, true, tf_type_is_float(column->type->id) && self.nans > 0,
                            self.found[0], self.found[1]};
    }
    tf_buffer_release(between);
    return status;
}
