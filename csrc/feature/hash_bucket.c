/* Yann Collet's XXH64, as its specification defines it, and Barrett's remainder. */
#include "feature/hash_bucket.h"

#include "feature/strip.h"

static const uint64_t PRIME_1 = 0x9E3779B185EBCA87, PRIME_2 = 0xC2B2AE3D27D4EB4F,
                      PRIME_3 = 0x165667B19E3779F9, PRIME_4 = 0x85EBCA77C2B2AE63,
                      PRIME_5 = 0x27D4EB2F165667C5;

enum { STRIPE = 32, TAIL = 16 }; /* bytes */

TF_INLINE uint64_t rotate(uint64_t word, int by) {
    return word << by | word >> (64 - by);
}

TF_INLINE uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

TF_INLINE uint64_t accumulate(uint64_t lane, uint64_t word) {
    return rotate(lane + word * PRIME_2, 31) * PRIME_1;
}

TF_INLINE uint64_t absorb_word(uint64_t hash, uint64_t word) {
    return rotate(hash ^ accumulate(0, word), 27) * PRIME_1 + PRIME_4;
}

TF_INLINE uint64_t avalanche(uint64_t hash) {
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}

static uint64_t absorb_stripes(const uint8_t *bytes, int64_t count, uint64_t seed) {
    uint64_t lanes[] = {seed + PRIME_1 + PRIME_2, seed + PRIME_2, seed, seed - PRIME_1};
    for (; count > 0; count--, bytes += STRIPE)
        for (int64_t i = 0; i < 4; i++)
            lanes[i] = accumulate(lanes[i], load(bytes + 8 * i, 8));
    uint64_t hash =
        rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    for (int i = 0; i < 4; i++)
        hash = (hash ^ accumulate(0, lanes[i])) * PRIME_1 + PRIME_4;
    return hash;
}

/* All but the last size % 16 bytes. */
static uint64_t absorb_head(const uint8_t *bytes, int64_t size, uint64_t seed) {
    uint64_t hash = size >= STRIPE ? absorb_stripes(bytes, size / STRIPE, seed) : seed + PRIME_5;
    hash += (uint64_t)size;
    for (int64_t at = size & -STRIPE; at < (size & -TAIL); at += 8)
        hash = absorb_word(hash, load(bytes + at, 8));
    return hash;
}

TF_INLINE uint64_t choose(bool condition, uint64_t a, uint64_t b) {
    return b ^ ((a ^ b) & -(uint64_t)condition);
}

/* Those last bytes of each text: the first eight, and what follows the last whole word. */
typedef struct {
    uint64_t sizes[TF_STRIP_ROWS], words[TF_STRIP_ROWS], rests[TF_STRIP_ROWS];
    uint64_t any; /* the bits that are set in some size */
} tails;

/* Sizes are too erratic to branch on. But codes often have one size, and then need few steps. */
TF_INLINE void absorb_tails(tails *restrict of, int64_t count, uint64_t *restrict hashes) {
    const uint64_t *sizes = of->sizes;
    if (of->any & 8)
        for (int64_t i = 0; i < count; i++)
            hashes[i] =
                choose((sizes[i] & 15) > 7, absorb_word(hashes[i], of->words[i]), hashes[i]);
    if (of->any & 4)
        for (int64_t i = 0; i < count; i++) {
            uint64_t rest = of->rests[i], mixed = hashes[i] ^ (rest & UINT32_MAX) * PRIME_1;
            hashes[i] =
                choose((sizes[i] & 7) > 3, rotate(mixed, 23) * PRIME_2 + PRIME_3, hashes[i]);
            of->rests[i] = choose((sizes[i] & 7) > 3, rest >> 32, rest);
        }
    for (uint64_t k = 0; k < (of->any & 3); k++)
        for (int64_t i = 0; i < count; i++) {
            uint64_t mixed = hashes[i] ^ (of->rests[i] >> 8 * k & 0xff) * PRIME_5;
            hashes[i] = choose((sizes[i] & 3) > k, rotate(mixed, 11) * PRIME_1, hashes[i]);
        }
}

static const uint8_t *copy_last(uint8_t *room, const uint8_t *data, int64_t start, int64_t end) {
    memset(room, 0, TAIL);
    return start < end ? memcpy(room, data + start, (size_t)(end - start)) : room;
}

/* A short text is only copied here, and hashed by loops that are vectorised. */
TF_INLINE void absorb_texts(tf_strip strip, uint64_t seed, uint64_t *restrict hashes) {
    const int64_t *offsets = tf_column_offsets(strip.column) + strip.start;
    const uint8_t *data = tf_buffer_host(strip.column->data);
    int64_t last_tail = strip.column->data->size - TAIL;
    tails ends;
    uint64_t any = 0;
    for (int64_t i = 0; i < strip.count; i++) {
        ends.sizes[i] = (uint64_t)(offsets[i + 1] - offsets[i]);
        hashes[i] = seed + PRIME_5 + ends.sizes[i];
        any |= ends.sizes[i];
    }
    for (int64_t i = 0; any >= TAIL && i < strip.count; i++)
        if (ends.sizes[i] >= TAIL)
            hashes[i] = absorb_head(data + offsets[i], (int64_t)ends.sizes[i], seed);
    for (int64_t i = 0; i < strip.count; i++) {
        uint8_t room[TAIL];
        int64_t at = offsets[i + 1] - (int64_t)(ends.sizes[i] % TAIL);
        const uint8_t *tail =
            TF_UNLIKELY(at > last_tail) ? copy_last(room, data, at, offsets[i + 1]) : data + at;
        ends.words[i] = load(tail, 8);
        ends.rests[i] = load(tail + (ends.sizes[i] & 8), 8);
    }
    ends.any = any;
    absorb_tails(&ends, strip.count, hashes);
}

typedef struct {
    uint64_t seed, n_buckets;
    uint64_t reciprocal; /* (2**64 - 1) / n_buckets, with which a quotient is at most one short */
    bool by_halves;      /* pays only where vectors multiply 64-bit lanes */
} hash_options;

TF_INLINE uint64_t subtract_if_possible(uint64_t a, uint64_t b) {
    return a - b < a ? a - b : a;
}

TF_INLINE uint64_t remainder_of(uint64_t hash, const hash_options *options) {
    uint64_t quotient = (uint64_t)((__uint128_t)hash * options->reciprocal >> 64);
    return subtract_if_possible(hash - quotient * options->n_buckets, options->n_buckets);
}

/* Vectors have no product of 128 bits. Without its carries, a quotient is at most three short. */
TF_INLINE uint64_t remainder_by_halves(uint64_t hash, const hash_options *options) {
    uint64_t high = options->reciprocal >> 32, low = options->reciprocal & UINT32_MAX;
    uint64_t quotient =
        (hash >> 32) * high + ((hash >> 32) * low >> 32) + ((hash & UINT32_MAX) * high >> 32);
    uint64_t rest = hash - quotient * options->n_buckets;
    return subtract_if_possible(subtract_if_possible(rest, 2 * options->n_buckets),
                                options->n_buckets);
}

TF_INLINE void hash_strip(tf_strip strip, const void *context, tf_strip_room *out) {
    const hash_options options = *(const hash_options *)context;
    uint64_t *restrict hashes = (uint64_t *)out->integers;
    if (tf_type_has_data(strip.column->type->id)) {
        absorb_texts(strip, options.seed, hashes);
    } else {
        tf_strip_room room;
        const uint64_t *values = tf_strip_read(strip, &room);
        for (int64_t i = 0; i < strip.count; i++)
            hashes[i] = absorb_word(options.seed + PRIME_5 + 8, values[i]);
    }
    if (options.by_halves) {
        for (int64_t i = 0; i < strip.count; i++)
            hashes[i] = remainder_by_halves(avalanche(hashes[i]), &options);
        return;
    }
    for (int64_t i = 0; i < strip.count; i++)
        hashes[i] = avalanche(hashes[i]);
    for (int64_t i = 0; i < strip.count; i++)
        hashes[i] = remainder_of(hashes[i], &options);
}

TF_STRIP_DISPATCH(kernel, hash_strip)

tf_column *tf_column_hash_bucket(const tf_column *column, int64_t n_buckets, uint64_t seed,
                                 tf_error *error) {
    assert(n_buckets > 0);
    hash_options options = {seed, (uint64_t)n_buckets, UINT64_MAX / (uint64_t)n_buckets,
                            .by_halves = tf_simd_current() == TF_SIMD_AVX512};
    return tf_strip_map(column, TF_INT64, kernel, &options, error);
}
