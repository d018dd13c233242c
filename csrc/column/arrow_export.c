/* Columns to ArrowArray. Every buffer is shared but a map's offsets, which Arrow has as int32. */
#include "column/arrow.h"

#include "column/arrow_format.h"
#include "column/share.h"

/* One block, which the pointers to the children end. Each child has its own, so it can be moved. */
typedef struct {
    tf_column *column;
    tf_buffer *narrowed;
    const void *buffers[3];
    struct ArrowArray children[];
} exported;

static void release_array(struct ArrowArray *array) {
    exported *owner = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (owner->children[i].release)
            owner->children[i].release(&owner->children[i]);
    tf_column_release(owner->column);
    tf_buffer_release(owner->narrowed);
    tf_free(owner);
    array->release = NULL;
}

static tf_status narrow_map(exported *owner, tf_error *error) {
    const tf_column *map = owner->column, *entries = map->children[0];
    if (entries->length > INT32_MAX)
        return TF_FAIL(error, TF_OVERFLOW_ERROR,
                       "an Arrow map array holds at most 2147483647 entries, not %lld; "
                       "export fewer rows at a time",
                       (long long)entries->length);
    owner->narrowed = tf_buffer_new(map->length + 1, 4, error);
    if (!owner->narrowed)
        return TF_MEMORY_ERROR;
    const int64_t *wide = tf_column_offsets(map);
    int32_t *narrow = tf_buffer_host(owner->narrowed);
    for (int64_t i = 0, count = map->length + 1; i < count; i++)
        narrow[i] = (int32_t)wide[i];
    owner->buffers[1] = narrow;
    return TF_OK;
}

static tf_status export_array(const tf_column *column, int depth, struct ArrowArray *out,
                              tf_error *error);

static tf_status fill(const tf_column *original, int depth, struct ArrowArray *out,
                      tf_error *error) {
    exported *owner = out->private_data;
    const tf_type *type = original->type;
    /* A record batch may have no offset, and a slice of a huge map can still be narrowed. */
    bool trimmed = type->id == TF_STRUCT || type->id == TF_MAP;
    tf_column *column = trimmed ? tf_column_trim(original, error) : tf_column_retain(original);
    if (!column)
        return TF_MEMORY_ERROR;
    owner->column = column;
    out->offset = type->id == TF_NULL ? 0 : column->offset;
    const tf_buffer *buffers[] = {column->validity, column->values, column->data};
    for (int i = 0; i < TF_COUNT_OF(buffers); i++)
        owner->buffers[i] = buffers[i] ? tf_buffer_host(buffers[i]) : NULL;

    for (int64_t i = 0; i < type->n_fields; i++) {
        out->children[i] = &owner->children[i];
        if (export_array(column->children[i], depth + 1, out->children[i], error) == TF_OK)
            continue;
        if (type->id == TF_STRUCT)
            tf_arrow_blame(type->fields[i].name, depth, error);
        return error->status;
    }
    if (type->id != TF_MAP)
        return TF_OK;
    if (out->children[0]->children[0]->null_count > 0)
        return TF_FAIL(error, TF_VALUE_ERROR, "Arrow does not allow a null key in a map");
    return narrow_map(owner, error);
}

static tf_status export_array(const tf_column *column, int depth, struct ArrowArray *out,
                              tf_error *error) {
    tf_type_id id = column->type->id;
    int64_t n_children = column->type->n_fields;
    size_t size = sizeof(exported) + (size_t)n_children * (sizeof *out + sizeof(void *));
    exported *owner = tf_alloc_zeroed(1, (int64_t)size, error);
    if (!owner)
        return TF_MEMORY_ERROR;
    *out = (struct ArrowArray){
        .length = column->length,
        .null_count = column->null_count,
        .n_buffers = id == TF_NULL ? 0 : 1 + (id != TF_STRUCT) + tf_type_has_data(id),
        .n_children = n_children,
        .buffers = owner->buffers,
        .children = (struct ArrowArray **)(owner->children + n_children),
        .release = release_array,
        .private_data = owner,
    };
    tf_status status = fill(column, depth, out, error);
    if (status)
        release_array(out);
    return status;
}

tf_status tf_arrow_export_array(const tf_column *column, struct ArrowArray *out, tf_error *error) {
    out->release = NULL;
    return export_array(column, 0, out, error);
}
