/* The right rows are grouped by their keys, and each left row looks up its group. */
#include "relation/join.h"

#include "base/limits.h"
#include "column/filter.h"
#include "relation/fill.h"
#include "relation/tally.h"

enum {
    LOOKUP_COST = 4, /* of a key */
    PAIR_COST = 2,
};

typedef struct {
    const tf_keys *left;
    tf_groups groups;
    bool if_null;
} lookup;

/* A left row with a null key gets `filler` for its group. */
static void find_groups(const lookup *self, tf_block block, int64_t filler, int64_t *ids) {
    tf_groups_find(&self->groups, self->left, block, ids);
    for (int64_t key = 0; key < self->left->count; key++)
        tf_block_fill_nulls(self->left->columns[key], block, (uint64_t)filler, (uint64_t *)ids);
}

static void give_presence(void *context, tf_block block, tf_word *words, bool *valid) {
    const lookup *self = context;
    int64_t ids[TF_BLOCK];
    find_groups(self, block, self->if_null ? 0 : -1, ids);
    for (int64_t i = 0; i < block.count; i++)
        words[i].bits = ~(uint64_t)ids[i] >> 63; /* unlike a comparison, it vectorises anywhere */
    (void)valid;
}

static void give_groups(void *context, tf_block block, tf_word *words, bool *valid) {
    int64_t ids[TF_BLOCK];
    find_groups(context, block, -1, ids);
    for (int64_t i = 0; i < block.count; i++) {
        words[i].bits = (uint64_t)ids[i];
        valid[i] = ids[i] >= 0;
    }
}

static void give_firsts(void *context, tf_block block, tf_word *words, bool *valid) {
    const lookup *self = context;
    give_groups(context, block, words, valid);
    for (int64_t i = 0; self->groups.firsts && i < block.count; i++)
        if (valid[i])
            words[i].bits = (uint64_t)tf_groups_first(&self->groups, (int64_t)words[i].bits);
}

/* Leaves the groups for the caller to clear. */
static tf_column *look_up(lookup *self, const tf_keys *right, tf_type_id type, tf_filler *filler,
                          tf_progress *progress, tf_error *error) {
    int64_t length = self->left->length;
    if (tf_limits_require((double)length * tf_type_plain(type)->width, "matching", length, error) ||
        tf_groups_build(&self->groups, right, self->left, progress, error))
        return NULL;
    return tf_column_fill(tf_type_plain(type), length, filler, self,
                          LOOKUP_COST * (double)right->count, progress, error);
}

tf_column *tf_join_contains(const tf_keys *left, const tf_keys *right, bool if_null,
                            tf_progress *progress, tf_error *error) {
    lookup self = {.left = left, .if_null = if_null};
    tf_column *found = look_up(&self, right, TF_BOOL, give_presence, progress, error);
    tf_groups_clear(&self.groups);
    return found;
}

tf_column *tf_join_locate(const tf_keys *left, const tf_keys *right, tf_progress *progress,
                          tf_error *error) {
    lookup self = {.left = left};
    tf_column *found = look_up(&self, right, TF_INT64, give_firsts, progress, error);
    tf_groups_clear(&self.groups);
    return found;
}

static tf_status check_room(double n_pairs, double row_bytes, tf_error *error) {
    double wanted = n_pairs * row_bytes;
    if (tf_limits_allow(wanted))
        return TF_OK;
    return TF_FAIL(error, TF_MEMORY_ERROR,
                   "this join has %.0f rows, which need about %.1f GB, and %.1f GB is free; "
                   "check the keys for duplicates, or select fewer columns",
                   n_pairs, wanted / 1e9, (double)tf_limits_memory() / 1e9);
}

/* Where the right keys are distinct, a group is a row. */
static tf_status pair_once(const tf_column *found, bool keep_left, tf_pair_bytes bytes,
                           tf_pairs *pairs, tf_error *error) {
    int64_t dropped = keep_left ? 0 : found->null_count;
    double row_bytes = bytes.right + (dropped ? bytes.left : 0);
    TF_TRY(check_room((double)(found->length - dropped), row_bytes, error));
    if (dropped == 0) {
        pairs->right = tf_column_retain(found);
        return TF_OK;
    }
    pairs->left = tf_column_new(tf_type_plain(TF_BOOL), found->length, error);
    if (!pairs->left)
        return TF_MEMORY_ERROR;
    pairs->left->values = tf_buffer_retain(found->validity);
    tf_selection matched;
    if (tf_selection_init(&matched, pairs->left, error) == TF_OK)
        pairs->right = tf_column_filter(found, &matched, error);
    tf_selection_clear(&matched);
    return pairs->right ? TF_OK : error->status;
}

typedef struct {
    const int64_t *ids, *offsets, *members;
    int64_t length;
    bool keep_left, heavy;
    int64_t *starts; /* how many pairs a chunk has, and later how many come before it */
    int64_t *left, *right;
} expansion;

static void count_chunk(void *context, int64_t chunk) {
    const expansion *self = context;
    int64_t count = 0;
    for (int64_t row = chunk * TF_CHUNK, end = tf_chunk_end(chunk, self->length); row < end;
         row++) {
        int64_t id = self->ids[row];
        count += id < 0 ? self->keep_left : self->offsets[id + 1] - self->offsets[id];
    }
    self->starts[chunk] = count;
}

TF_INLINE void expand_rows(const expansion *self, int64_t chunk, bool heavy) {
    static const int64_t none = -1;
    int64_t at = self->starts[chunk];
    for (int64_t row = chunk * TF_CHUNK, end = tf_chunk_end(chunk, self->length); row < end;
         row++) {
        int64_t id = self->ids[row];
        const int64_t *match = id < 0 ? &none : self->members + self->offsets[id];
        int64_t count = id < 0 ? self->keep_left : self->offsets[id + 1] - self->offsets[id];
        for (int64_t i = 0; i < count; i++, at++) {
            self->left[at] = row;
            self->right[at] = match[i];
        }
        if (heavy && tf_lookout_stops_task())
            return;
    }
}

static void expand_chunk(void *context, int64_t chunk) {
    const expansion *self = context;
    if (self->heavy)
        expand_rows(self, chunk, true);
    else
        expand_rows(self, chunk, false);
}

static int64_t *new_rows(tf_column **rows, int64_t count, tf_error *error) {
    *rows = tf_column_new(tf_type_plain(TF_INT64), count, error);
    if (*rows)
        (*rows)->values = tf_buffer_new(count, 8, error);
    return *rows && (*rows)->values ? tf_buffer_host((*rows)->values) : NULL;
}

static tf_status expand(expansion *self, double row_bytes, tf_pairs *pairs, tf_progress *progress,
                        tf_error *error) {
    int64_t n_chunks = tf_pieces(self->length, TF_CHUNK);
    TF_TRY(tf_progress_run(progress, count_chunk, self, n_chunks, PAIR_COST * TF_CHUNK, error));
    tf_wide total = 0;
    for (int64_t chunk = 0; chunk < n_chunks; chunk++) {
        int64_t count = self->starts[chunk];
        self->starts[chunk] = (int64_t)total;
        total += count;
        self->heavy |= tf_task_is_heavy(count);
    }
    TF_TRY(check_room((double)total, row_bytes + 2 * sizeof(int64_t), error));
    self->left = new_rows(&pairs->left, (int64_t)total, error);
    self->right = self->left ? new_rows(&pairs->right, (int64_t)total, error) : NULL;
    if (!self->right)
        return TF_MEMORY_ERROR;
    double cost = PAIR_COST * (TF_CHUNK + (double)total / (double)tf_max(1, n_chunks));
    return tf_progress_run(progress, expand_chunk, self, n_chunks, cost, error);
}

static tf_status pair_many(const tf_column *found, const tf_members *members, bool keep_left,
                           tf_pair_bytes bytes, tf_pairs *pairs, tf_progress *progress,
                           tf_error *error) {
    expansion self = {tf_column_values(found),
                      tf_buffer_host(members->offsets),
                      tf_buffer_host(members->items),
                      found->length,
                      keep_left,
                      .starts = tf_alloc(found->length / TF_CHUNK + 1, sizeof(int64_t), error)};
    tf_status status = self.starts ? expand(&self, bytes.left + bytes.right, pairs, progress, error)
                                   : TF_MEMORY_ERROR;
    tf_free(self.starts);
    return status;
}

tf_status tf_join_pair(const tf_keys *left, const tf_keys *right, bool keep_left,
                       tf_pair_bytes bytes, tf_pairs *pairs, tf_progress *progress,
                       tf_error *error) {
    *pairs = (tf_pairs){0};
    lookup self = {.left = left};
    tf_members members = {0};
    tf_column *found = look_up(&self, right, TF_INT64, give_groups, progress, error);
    tf_status status = found ? TF_OK : error->status;
    if (found && self.groups.firsts)
        status = tf_groups_members(&self.groups, NULL, &members, progress, error);
    tf_groups_clear(&self.groups);
    if (found && status == TF_OK)
        status = members.items
                     ? pair_many(found, &members, keep_left, bytes, pairs, progress, error)
                     : pair_once(found, keep_left, bytes, pairs, error);
    tf_members_clear(&members);
    tf_column_release(found);
    return status;
}
