/*
 * Radix sort from the top digit down. Each digit is taken from the range that its keys span, so
 * shared leading bits cost nothing. What fits in cache gets about one bin for each item, and an
 * insertion sort to finish. What does not is first dealt into buckets that a sample makes even.
 */
#include "base/sort.h"

#include "base/buffer.h"
#include "base/random.h"

#include <string.h>

enum {
    FEW = 24,            /* items that the insertion sort may find out of order together */
    MOST_BITS = 12,      /* of a digit in cache */
    IN_CACHE = 1 << 15,  /* items */
    BUCKET_SIZE = 1500,  /* aimed at */
    MOST_BUCKETS = 1024, /* more streams than this overwhelm the caches while dealing */
    BIN_BITS = 16,       /* a bucket is a run of bins */
    SAMPLES = 8,         /* for each bucket */
    MOST_CHUNKS = 256,
};

typedef struct {
    uint64_t least, most;
} range;

static range range_of(const tf_keyed *items, int64_t count) {
    range keys = {UINT64_MAX, 0};
    for (int64_t i = 0; i < count; i++) {
        keys.least = items[i].key < keys.least ? items[i].key : keys.least;
        keys.most = items[i].key > keys.most ? items[i].key : keys.most;
    }
    return keys;
}

/* (key - least) >> shift has at most `bits` bits. */
static int shift_for(range keys, int bits) {
    return (int)tf_max(0, tf_bit_length(keys.most - keys.least) - bits);
}

/* `from` may be `to`. */
static void insert_all(tf_keyed *to, const tf_keyed *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        tf_keyed item = from[i];
        int64_t place = i;
        for (; place > 0 && to[place - 1].key > item.key; place--)
            to[place] = to[place - 1];
        to[place] = item;
    }
}

static void sort_in_cache(tf_keyed *items, tf_keyed *spare, int64_t count) {
    if (count <= FEW) {
        insert_all(items, items, count);
        return;
    }
    range keys = range_of(items, count);
    if (keys.least == keys.most)
        return;
    int shift = shift_for(keys, (int)tf_min(MOST_BITS, tf_bit_length((uint64_t)count) + 1));
    int bins = (int)((keys.most - keys.least) >> shift) + 1;
    uint16_t next[bins + 1];
    _Static_assert(IN_CACHE <= UINT16_MAX, "places are 16 bits");
    memset(next, 0, sizeof next);
    for (int64_t i = 0; i < count; i++)
        next[(items[i].key - keys.least) >> shift]++;
    int fullest = 0;
    for (int bin = 0, start = 0; bin < bins; bin++) {
        int size = next[bin];
        next[bin] = (uint16_t)start;
        start += size;
        fullest = size > fullest ? size : fullest;
    }
    for (int64_t i = 0; i < count; i++)
        spare[next[(items[i].key - keys.least) >> shift]++] = items[i];
    for (int bin = 0, start = 0; fullest > FEW && bin < bins; start = next[bin++])
        if (next[bin] - start > FEW)
            sort_in_cache(spare + start, items + start, next[bin] - start);
    insert_all(items, spare, count);
}

typedef struct {
    tf_keyed *items, *spare;
    int64_t count, chunk_size, n_chunks, n_buckets;
    range keys, chunk_keys[MOST_CHUNKS];
    int shift;
    uint16_t bucket_of[1 << BIN_BITS];
    int64_t starts[2 * MOST_BUCKETS + 3]; /* of the buckets, and then the count */
    int64_t *places;                      /* [chunk][bucket]: a count, then where it goes */
} dealer;

static tf_status sort_with(tf_keyed *items, tf_keyed *spare, int64_t count, tf_progress *progress,
                           tf_error *error);

static int64_t chunk_length(const dealer *self, int64_t chunk) {
    return tf_min(self->chunk_size, self->count - chunk * self->chunk_size);
}

static void measure_chunk(void *context, int64_t chunk) {
    dealer *self = context;
    self->chunk_keys[chunk] =
        range_of(self->items + chunk * self->chunk_size, chunk_length(self, chunk));
}

/* A bin too full for one bucket gets a bucket to itself, so dealing it again narrows the range. */
static void choose_buckets(dealer *self) {
    self->shift = shift_for(self->keys, BIN_BITS);
    uint16_t *sampled = memset(self->bucket_of, 0, sizeof self->bucket_of);
    tf_random random = {0};
    for (int64_t left = SAMPLES * tf_min(self->count / BUCKET_SIZE, MOST_BUCKETS); left; left--) {
        uint64_t key = self->items[tf_random_below(&random, self->count)].key;
        sampled[(key - self->keys.least) >> self->shift]++;
    }
    int bucket = 0, held = 0;
    for (int bin = 0; bin < TF_COUNT_OF(self->bucket_of); bin++) {
        held += sampled[bin];
        if (held > SAMPLES) {
            bucket++;
            held = sampled[bin];
        }
        self->bucket_of[bin] = (uint16_t)bucket;
    }
    self->n_buckets = bucket + 1;
}

TF_INLINE void visit_chunk(const dealer *self, int64_t chunk, bool moving) {
    const tf_keyed *items = self->items + chunk * self->chunk_size;
    tf_keyed *spare = self->spare;
    int64_t *places = self->places + chunk * self->n_buckets;
    uint64_t least = self->keys.least;
    int shift = self->shift;
    for (int64_t i = 0, length = chunk_length(self, chunk); i < length; i++) {
        int64_t place = places[self->bucket_of[(items[i].key - least) >> shift]]++;
        if (moving) {
            spare[place] = items[i];
            __builtin_prefetch(spare + place + 4, 1); /* the buffer has that much to spare */
        }
    }
}

static void count_chunk(void *context, int64_t chunk) {
    visit_chunk(context, chunk, false);
}

static void deal_chunk(void *context, int64_t chunk) {
    visit_chunk(context, chunk, true);
}

/* Returns the size of the largest bucket. */
static int64_t place_chunks(dealer *self) {
    int64_t place = 0, largest = 0;
    for (int64_t bucket = 0; bucket < self->n_buckets; bucket++) {
        self->starts[bucket] = place;
        for (int64_t chunk = 0; chunk < self->n_chunks; chunk++) {
            int64_t *slot = &self->places[chunk * self->n_buckets + bucket], size = *slot;
            *slot = place;
            place += size;
        }
        largest = tf_max(largest, place - self->starts[bucket]);
    }
    self->starts[self->n_buckets] = place;
    return largest;
}

/* A bucket that holds much of the whole is worth the whole pool. */
static bool is_large(const dealer *self, int64_t size) {
    return size > IN_CACHE && size > self->count / 32;
}

static tf_status sort_bucket(const dealer *self, int64_t bucket, bool large, tf_progress *progress,
                             tf_error *error) {
    int64_t start = self->starts[bucket], size = self->starts[bucket + 1] - start;
    if (is_large(self, size) != large)
        return TF_OK;
    TF_TRY(tf_lookout_copy(self->items + start, self->spare + start,
                           size * (int64_t)sizeof(tf_keyed), error));
    return sort_with(self->items + start, self->spare + start, size, progress, error);
}

static tf_status sort_small_bucket(void *context, int64_t bucket, tf_progress *progress,
                                   tf_error *error) {
    return sort_bucket(context, bucket, false, progress, error);
}

static tf_status deal(dealer *self, tf_progress *progress, tf_error *error) {
    double size = (double)self->chunk_size;
    TF_TRY(tf_progress_run(progress, measure_chunk, self, self->n_chunks, size, error));
    self->keys = self->chunk_keys[0];
    for (const range *keys = self->chunk_keys; keys < self->chunk_keys + self->n_chunks; keys++) {
        self->keys.least = keys->least < self->keys.least ? keys->least : self->keys.least;
        self->keys.most = keys->most > self->keys.most ? keys->most : self->keys.most;
    }
    if (self->keys.least == self->keys.most)
        return TF_OK;
    choose_buckets(self);
    self->places = tf_alloc_zeroed(self->n_chunks * self->n_buckets, sizeof(int64_t), error);
    if (!self->places)
        return TF_MEMORY_ERROR;
    TF_TRY(tf_progress_run(progress, count_chunk, self, self->n_chunks, 2 * size, error));
    int64_t largest = place_chunks(self);
    TF_TRY(tf_progress_run(progress, deal_chunk, self, self->n_chunks, 5 * size, error));
    double cost = (TF_SORT_COST - 8) * (double)self->count / (double)self->n_buckets;
    TF_TRY(tf_progress_run_parts(progress, sort_small_bucket, self, self->n_buckets, cost, error));
    for (int64_t bucket = 0; is_large(self, largest) && bucket < self->n_buckets; bucket++)
        TF_TRY(sort_bucket(self, bucket, true, progress, error));
    return TF_OK;
}

static tf_status sort_with(tf_keyed *items, tf_keyed *spare, int64_t count, tf_progress *progress,
                           tf_error *error) {
    if (count <= IN_CACHE) {
        sort_in_cache(items, spare, count);
        return TF_OK;
    }
    dealer *self = tf_alloc(1, sizeof *self, error);
    if (!self)
        return TF_MEMORY_ERROR;
    self->items = items;
    self->spare = spare;
    self->count = count;
    self->chunk_size = tf_max(IN_CACHE, tf_pieces(count, MOST_CHUNKS));
    self->n_chunks = tf_pieces(count, self->chunk_size);
    self->places = NULL;
    tf_status status = deal(self, progress, error);
    tf_free(self->places);
    tf_free(self);
    return status;
}

tf_status tf_sort(tf_keyed *items, int64_t count, tf_progress *progress, tf_error *error) {
    tf_buffer *spare = tf_buffer_new(count, sizeof *items, error);
    if (!spare)
        return TF_MEMORY_ERROR;
    tf_status status = progress ? tf_buffer_touch(spare, error) : TF_OK;
    if (status == TF_OK)
        status = sort_with(items, tf_buffer_host(spare), count, progress, error);
    tf_buffer_release(spare);
    return status;
}
