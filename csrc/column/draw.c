/*
 * A shuffle follows Rao (1961) and Sandelius (1962): deal the rows into piles at random, and
 * shuffle each pile by Fisher and Yates' method. Both steps run in parallel, and a pile fits the
 * cache. A small sample draws rows until it has enough distinct ones.
 */
#include "column/draw.h"

#include "base/limits.h"
#include "base/pool.h"
#include "base/random.h"

#include <string.h>

enum {
    CHUNK = 1 << 16,   /* rows that a task draws, and the fewest that one deals */
    MOST_HANDS = 256,  /* tasks that deal */
    PILE_BITS = 16,    /* a pile has up to about so many rows, as a power of two... */
    MOST_PILES = 1024, /* ...unless there would be too many to write to at once */
    SPARSE = 16,       /* a sample of up to one row in so many is small */
};

typedef struct {
    tf_draw draw;
    int64_t *positions;
    int64_t n_hands, hand_rows, n_piles;
    /* [hand][pile]: how many rows the hand deals to the pile, and later where the next one goes. */
    int64_t *places;
} draw_job;

/* ---- With replacement ---- */

static void draw_freely(void *context, int64_t chunk) {
    const draw_job job = *(const draw_job *)context;
    tf_random random = tf_random_stream(job.draw.seed, chunk);
    for (int64_t i = chunk * CHUNK, end = tf_min(job.draw.count, i + CHUNK); i < end; i++)
        job.positions[i] = tf_random_below(&random, job.draw.n_rows);
}

/* ---- A small sample ---- */

static tf_status draw_few(const draw_job *job, tf_error *error) {
    /* A hash set of 1 + each row drawn. Being random, a row is its own hash. */
    int64_t mask = (INT64_C(2) << tf_bit_length((uint64_t)job->draw.count)) - 1;
    tf_buffer *set = tf_buffer_new(mask + 1, 8, error);
    if (!set)
        return TF_MEMORY_ERROR;
    int64_t *drawn = tf_buffer_host(set);
    tf_random random = tf_random_stream(job->draw.seed, 0);
    tf_status status = tf_lookout_zero(drawn, set->size, error);
    for (int64_t count = 0; status == TF_OK && count < job->draw.count;) {
        int64_t row = tf_random_below(&random, job->draw.n_rows), slot = row & mask;
        while (drawn[slot] && drawn[slot] != row + 1)
            slot = (slot + 1) & mask;
        job->positions[count] = row;
        count += !drawn[slot];
        drawn[slot] = row + 1;
        if (tf_stretch_ends(count))
            status = tf_lookout_check(error);
    }
    tf_buffer_release(set);
    return status;
}

/* ---- A shuffle ---- */

/* Both passes draw the same piles, four from each random word. */
TF_INLINE void visit_hand(const draw_job *job, int64_t hand, bool write) {
    int64_t places[MOST_PILES], *shared = job->places + hand * job->n_piles;
    int64_t *positions = job->positions, start = hand * job->hand_rows;
    int64_t end = tf_min(job->draw.n_rows, start + job->hand_rows);
    uint64_t mask = (uint64_t)job->n_piles - 1;
    tf_random random = tf_random_stream(job->draw.seed, hand);
    memcpy(places, shared, (size_t)job->n_piles * 8);
    for (int64_t row = start; row < end; row += 4) {
        uint64_t bits = tf_random_next(&random);
        for (int k = 0; k < 4 && row + k < end; k++) {
            int64_t place = places[bits >> 16 * k & mask]++;
            if (write)
                positions[place] = row + k;
        }
    }
    memcpy(shared, places, (size_t)job->n_piles * 8);
}

static void count_hand(void *context, int64_t hand) {
    visit_hand(context, hand, false);
}

static void deal_hand(void *context, int64_t hand) {
    visit_hand(context, hand, true);
}

static void shuffle_pile(void *context, int64_t pile) {
    const draw_job *job = context;
    const int64_t *ends = job->places + (job->n_hands - 1) * job->n_piles;
    int64_t start = pile ? ends[pile - 1] : 0, size = ends[pile] - start;
    int64_t *rows = job->positions + start, wanted = tf_min(size, job->draw.count - start);
    tf_random random = tf_random_stream(job->draw.seed, job->n_hands + pile);
    for (int64_t i = 0; i < wanted; i++) {
        int64_t other = i + tf_random_below(&random, size - i), row = rows[other];
        rows[other] = rows[i];
        rows[i] = row;
    }
}

/* Free `places` afterwards. */
static tf_status shuffle(draw_job *job, tf_buffer *positions, tf_error *error) {
    TF_TRY(tf_buffer_touch(positions, error));
    int64_t n_rows = job->draw.n_rows;
    job->hand_rows = tf_max(CHUNK, tf_pieces(n_rows, MOST_HANDS));
    job->n_hands = tf_pieces(n_rows, job->hand_rows);
    job->n_piles = tf_min(MOST_PILES, INT64_C(1) << tf_bit_length((uint64_t)n_rows >> PILE_BITS));
    job->places = tf_alloc_zeroed(job->n_hands * job->n_piles, 8, error);
    if (!job->places)
        return TF_MEMORY_ERROR;
    TF_TRY(tf_pool_run(count_hand, job, job->n_hands, error));
    for (int64_t pile = 0, total = 0; pile < job->n_piles; pile++)
        for (int64_t hand = 0; hand < job->n_hands; hand++) {
            int64_t *place = &job->places[hand * job->n_piles + pile], size = *place;
            *place = total;
            total += size;
        }
    TF_TRY(tf_pool_run(deal_hand, job, job->n_hands, error));
    return tf_pool_run(shuffle_pile, job, job->n_piles, error);
}

tf_buffer *tf_draw_positions(tf_draw draw, tf_error *error) {
    assert(draw.count >= 0 && (draw.count <= draw.n_rows || (draw.replace && draw.n_rows > 0)));
    bool shuffled = !draw.replace && draw.count > draw.n_rows / SPARSE;
    int64_t count = shuffled ? draw.n_rows : draw.count;
    if (tf_limits_require(8 * (double)count, shuffled ? "shuffling" : "drawing", count, error))
        return NULL;
    tf_buffer *positions = tf_buffer_new(count, 8, error);
    if (!positions)
        return NULL;
    draw_job job = {.draw = draw, .positions = tf_buffer_host(positions)};
    tf_status status = draw.replace
                           ? tf_pool_run(draw_freely, &job, tf_pieces(draw.count, CHUNK), error)
                       : shuffled ? shuffle(&job, positions, error)
                                  : draw_few(&job, error);
    tf_free(job.places);
    if (status == TF_OK)
        return positions;
    tf_buffer_release(positions);
    return NULL;
}
