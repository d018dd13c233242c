#include "column/route.h"

#include "base/bits.h"
#include "base/pool.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 1 << 28, /* with more, the average tile has under 16 */
    SAMPLES = 256,
    NEAR = 16, /* rows; the processor fetches as far ahead by itself */
};

int64_t tf_route_least_rows = 1 << 21;

bool tf_route_pays(const int64_t *positions, int64_t count, int64_t length) {
    if (length < tf_route_least_rows || length > MOST_ROWS || count <= tf_max(1, length / 4))
        return false;
    int64_t jumps = 0;
    for (int64_t i = 0; i < SAMPLES; i++) {
        const int64_t *pair = positions + (count - 1) * i / SAMPLES;
        jumps += (pair[0] | pair[1]) >= 0 && llabs(pair[1] - pair[0]) > NEAR;
    }
    return jumps > SAMPLES / 4;
}

typedef struct {
    const tf_route *route;
    const int64_t *positions;
} planner;

/* A counting sort by source. */
static void plan_target(void *context, int64_t target) {
    const planner *self = context;
    const tf_route *route = self->route;
    tf_range block = tf_route_block(route, target, route->count);
    const int64_t *positions = self->positions + block.start;
    uint16_t *picks = (uint16_t *)tf_buffer_host(route->picks) + block.start;
    uint16_t *places = (uint16_t *)tf_buffer_host(route->places) + block.start;
    uint32_t *tiles = (uint32_t *)tf_buffer_host(route->tiles) + target * (route->n_sources + 1);
    uint32_t *next = tiles + 1;
    int64_t count = block.end - block.start, gaps = route->n_sources - 1;
    int bits = route->block_bits;

    memset(tiles, 0, (size_t)(route->n_sources + 1) * sizeof *tiles);
    for (int64_t i = 0; i < count; i++)
        next[positions[i] < 0 ? gaps : positions[i] >> bits]++;
    for (uint32_t source = 0, start = 0; source <= gaps; source++) {
        uint32_t size = next[source];
        next[source] = start;
        start += size;
    }
    for (int64_t i = 0; i < count; i++) {
        uint32_t place = next[positions[i] < 0 ? gaps : positions[i] >> bits]++;
        picks[place] = (uint16_t)(positions[i] & ((1 << bits) - 1));
        places[i] = (uint16_t)place;
    }
}

tf_status tf_route_plan(tf_route *route, const int64_t *positions, int64_t count, int64_t length,
                        tf_error *error) {
    /* A tile averages block**2 / length rows, and this keeps that near 100. */
    int bits = (int)tf_min(16, (tf_bit_length((uint64_t)length) + 7) / 2);
    *route = (tf_route){length, count, bits, .n_sources = tf_pieces(length, 1 << bits) + 1,
                        .n_targets = tf_pieces(count, 1 << bits)};
    route->tiles = tf_buffer_new(route->n_targets * (route->n_sources + 1), 4, error);
    route->picks = route->tiles ? tf_buffer_new(count, 2, error) : NULL;
    route->places = route->picks ? tf_buffer_new(count, 2, error) : NULL;
    if (!route->places)
        return TF_MEMORY_ERROR;
    return tf_pool_run(plan_target, &(planner){route, positions}, route->n_targets, error);
}

void tf_route_clear(tf_route *route) {
    tf_buffer_release(route->tiles);
    tf_buffer_release(route->picks);
    tf_buffer_release(route->places);
    *route = (tf_route){0};
}
