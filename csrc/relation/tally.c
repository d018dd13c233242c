/*
 * Many groups leave room for few lanes. Then the groups are shared out as well: several tasks
 * read a lane's rows, and each keeps those of its own groups.
 */
#include "relation/tally.h"

#include "base/cpu.h"
#include "relation/steps.h"

enum {
    MOST_LANES = 64,
    LANE_ROWS = 1 << 16, /* at least */
    ROWS_A_TOTAL = 16,   /* in a lane, at least; or merging would outweigh the rows */
    MOST_SHARES = 16,
    PADDING = 16,   /* totals between lanes, so that no two share a cache line */
    TALLY_COST = 1, /* of a row */
};

typedef struct {
    const tf_groups *groups;
    tf_tally *tallies;
    int64_t n_tallies, n_lanes, lane_rows, n_shares;
    atomic_bool refuted;
} job;

static job plan(const tf_groups *groups, tf_tally *tallies, int64_t n_tallies) {
    int64_t length = groups->keys.length;
    int64_t room = length / tf_max(LANE_ROWS, ROWS_A_TOTAL * groups->count);
    int64_t n_lanes = INT64_C(1) << tf_bit_length((uint64_t)tf_min(room, MOST_LANES) / 2);
    bool shared = tf_groups_are_stored(groups) && length >= LANE_ROWS;
    int64_t most_shares = shared ? tf_clamp(groups->count / TF_BLOCK, 1, MOST_SHARES) : 1;
    return (job){groups,
                 tallies,
                 n_tallies,
                 n_lanes,
                 .lane_rows = tf_pieces(length, n_lanes * TF_BLOCK) * TF_BLOCK,
                 .n_shares = tf_min(tf_pieces(tf_pool_size(), n_lanes), most_shares)};
}

static void *totals_of(const job *self, const tf_tally *tally, int64_t lane, int64_t group) {
    int64_t index = lane * (self->groups->count + PADDING) + group;
    return (char *)tf_buffer_host(tally->totals) + index * tf_step_bytes(tally->kind);
}

typedef struct {
    int64_t least, most;
} span;

TF_INLINE void measure(const int64_t *ids, int64_t count, span *found) {
    int64_t least = INT64_MAX, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = tf_min(least, ids[i]);
        most = tf_max(most, ids[i]);
    }
    *found = (span){least, most};
}

TF_DISPATCH(measure_ids, measure, (const int64_t *ids, int64_t count, span *found),
            (ids, count, found))

static void tally_block(job *self, int64_t lane, span own, tf_block block) {
    int64_t spare[TF_BLOCK], rows[TF_BLOCK];
    const int64_t *ids = tf_groups_read(self->groups, block, spare);
    if (!ids) {
        self->refuted = true;
        return;
    }
    span found = {0, 0};
    if (self->groups->count > 1)
        measure_ids(ids, block.count, &found);
    if (found.most < own.least || found.least > own.most)
        return;
    if (found.least < own.least || found.most > own.most) {
        int64_t kept = 0;
        for (int64_t i = 0; i < block.count; i++) {
            int64_t id = ids[i];
            spare[kept] = id;
            rows[kept] = block.start + i;
            kept += (id >= own.least) & (id <= own.most);
        }
        block = (tf_block){0, kept, rows};
        ids = spare;
    }
    for (const tf_tally *tally = self->tallies; tally < self->tallies + self->n_tallies; tally++)
        tf_step_block(tally, totals_of(self, tally, lane, 0), block, ids,
                      found.least == found.most);
}

static void tally_share(void *context, int64_t task) {
    job *self = context;
    int64_t lane = task / self->n_shares, share = task % self->n_shares;
    int64_t first = self->groups->count * share / self->n_shares;
    int64_t count = self->groups->count * (share + 1) / self->n_shares - first;
    for (const tf_tally *tally = self->tallies; tally < self->tallies + self->n_tallies; tally++)
        for (int64_t done = 0; tally->kind != TF_TALLY_PLACE && done < count; done += TF_STRETCH) {
            if (done > 0 && tf_lookout_stops_task())
                return;
            memset(totals_of(self, tally, lane, first + done), 0,
                   (size_t)(tf_min(TF_STRETCH, count - done) * tf_step_bytes(tally->kind)));
        }
    int64_t end = tf_min(self->groups->keys.length, (lane + 1) * self->lane_rows);
    for (int64_t start = lane * self->lane_rows; start < end && !self->refuted; start += TF_BLOCK) {
        tally_block(self, lane, (span){first, first + count - 1}, tf_block_at(start, end));
        if (tf_stretch_ends(start + TF_BLOCK - 1) && tf_lookout_stops_task())
            return;
    }
}

static tf_status run_lanes(job *self, tf_progress *progress, tf_error *error) {
    for (tf_tally *tally = self->tallies; tally < self->tallies + self->n_tallies; tally++) {
        if (!tally->totals)
            tally->totals = tf_buffer_new(self->n_lanes * (self->groups->count + PADDING),
                                          tf_step_bytes(tally->kind), error);
        if (!tally->totals)
            return TF_MEMORY_ERROR;
    }
    double cost = (double)(self->n_tallies + 1) * TALLY_COST * (double)self->lane_rows;
    return tf_progress_run(progress, tally_share, self, self->n_lanes * self->n_shares, cost,
                           error);
}

static void merge_chunk(void *context, int64_t chunk) {
    const job *self = context;
    int64_t first = chunk * TF_CHUNK, count = tf_chunk_end(chunk, self->groups->count) - first;
    for (const tf_tally *tally = self->tallies; tally < self->tallies + self->n_tallies; tally++)
        for (int64_t lane = 1; lane < self->n_lanes; lane++)
            tf_step_merge(tally, totals_of(self, tally, 0, first),
                          totals_of(self, tally, lane, first), count);
}

tf_status tf_groups_tally(const tf_groups *groups, tf_tally *tallies, int64_t count, bool *refuted,
                          tf_progress *progress, tf_error *error) {
    if (count == 0)
        return TF_OK;
    job self = plan(groups, tallies, count);
    TF_TRY(run_lanes(&self, progress, error));
    *refuted = self.refuted;
    int64_t n_chunks = self.n_lanes > 1 && !*refuted ? tf_pieces(groups->count, TF_CHUNK) : 0;
    double cost = (double)(count * self.n_lanes) * TALLY_COST * TF_CHUNK;
    return tf_progress_run(progress, merge_chunk, &self, n_chunks, cost, error);
}

/* A counting sort: each lane's count for a group becomes the place of its first item. */
static tf_status list_members(job *self, tf_members *members, tf_progress *progress,
                              tf_error *error) {
    tf_tally *tally = self->tallies;
    TF_TRY(run_lanes(self, progress, error));
    members->offsets = tf_buffer_new(self->groups->count + 1, 8, error);
    if (!members->offsets)
        return TF_MEMORY_ERROR;
    int64_t *offsets = tf_buffer_host(members->offsets), place = 0;
    for (int64_t group = 0; group < self->groups->count; group++) {
        offsets[group] = place;
        for (int64_t lane = 0; lane < self->n_lanes; lane++) {
            int64_t *total = totals_of(self, tally, lane, group), count = *total;
            *total = place;
            place += count;
        }
        if (tf_stretch_ends(group))
            TF_TRY(tf_lookout_check(error));
    }
    offsets[self->groups->count] = place;
    members->items = tf_buffer_new(place, 8, error);
    if (!members->items)
        return TF_MEMORY_ERROR;
    TF_TRY(tf_buffer_touch(members->items, error));
    tally->kind = TF_TALLY_PLACE;
    tally->placed = tf_buffer_host(members->items);
    return run_lanes(self, progress, error);
}

tf_status tf_groups_members(const tf_groups *groups, const tf_column *column, tf_members *members,
                            tf_progress *progress, tf_error *error) {
    *members = (tf_members){0};
    tf_tally tally = {.kind = TF_TALLY_COUNT, .column = column};
    job self = plan(groups, &tally, 1);
    tf_status status = list_members(&self, members, progress, error);
    tf_buffer_release(tally.totals);
    return status;
}

void tf_members_clear(tf_members *members) {
    tf_buffer_release(members->offsets);
    tf_buffer_release(members->items);
    *members = (tf_members){0};
}
