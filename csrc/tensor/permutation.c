/*
 * A Feistel network with cycle walking. A place is a cell of a nearly square grid. Each round turns
 * every line of the grid, and then every column, by an amount that is hashed from its number; that
 * can be undone, so no two places meet. One that lands past the last row goes through again.
 */
#include "tensor/permutation.h"

#include "base/cpu.h"
#include "base/lookout.h"
#include "base/random.h"

enum {
    ROUNDS = 4,
    LEAST_BITS = 4, /* of a side: smaller grids would need more rounds */
    LANES = 64,
};

typedef struct {
    int bits; /* of the width */
    uint32_t height;
    uint32_t keys[ROUNDS][2];
} grid;

static grid grid_for(int64_t n_rows, uint64_t seed) {
    grid made = {.bits = (int)tf_max(LEAST_BITS, tf_bit_length((uint64_t)n_rows) / 2)};
    made.height = (uint32_t)tf_max(1 << LEAST_BITS, tf_pieces(n_rows, INT64_C(1) << made.bits));
    tf_random random = tf_random_stream(seed, n_rows);
    for (int round = 0; round < ROUNDS; round++)
        for (int side = 0; side < 2; side++)
            made.keys[round][side] = (uint32_t)tf_random_next(&random);
    return made;
}

/* The multipliers are those of MurmurHash3's finaliser. Only the high bits are used. */
TF_INLINE uint32_t hash(uint32_t number, uint32_t key) {
    uint32_t bits = (number ^ key) * 0x85ebca6bU;
    bits = (bits ^ bits >> 15) * 0xc2b2ae35U;
    return (bits ^ bits >> 13) * 0x85ebca6bU;
}

/* Moves `count` places through the network. The loops over them vectorise. */
TF_INLINE void scramble(const grid *on, int64_t *places, int count) {
    uint32_t x[LANES], y[LANES], mask = (UINT32_C(1) << on->bits) - 1;
    for (int i = 0; i < count; i++) {
        x[i] = (uint32_t)places[i] & mask;
        y[i] = (uint32_t)(places[i] >> on->bits);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < count; i++) {
            x[i] = (x[i] + (hash(y[i], on->keys[round][0]) >> (32 - on->bits))) & mask;
            y[i] += (uint32_t)((uint64_t)hash(x[i], on->keys[round][1]) * on->height >> 32);
            y[i] -= y[i] >= on->height ? on->height : 0;
        }
    for (int i = 0; i < count; i++)
        places[i] = (int64_t)y[i] << on->bits | x[i];
}

TF_INLINE void find_rows(const grid *on, int64_t start, int64_t count, int64_t *rows) {
    for (int64_t done = 0; done < count; done += LANES) {
        int lanes = (int)tf_min(LANES, count - done);
        for (int i = 0; i < lanes; i++)
            rows[done + i] = start + done + i;
        scramble(on, rows + done, lanes);
    }
}

TF_DISPATCH(dispatch, find_rows, (const grid *on, int64_t start, int64_t count, int64_t *rows),
            (on, start, count, rows))

tf_status tf_permutation_read(int64_t n_rows, uint64_t seed, int64_t start, int64_t count,
                              int64_t *rows, tf_error *error) {
    assert(n_rows <= TF_PERMUTATION_MOST_ROWS && start >= 0 && count <= n_rows - start);
    const grid on = grid_for(n_rows, seed);
    for (int64_t done = 0; done < count; done += TF_STRETCH) {
        int64_t end = tf_min(count, done + TF_STRETCH);
        TF_TRY(tf_lookout_glance(error));
        dispatch(&on, start + done, end - done, rows + done);
        for (int64_t i = done; i < end; i++)
            while (TF_UNLIKELY(rows[i] >= n_rows))
                scramble(&on, &rows[i], 1);
    }
    return TF_OK;
}
