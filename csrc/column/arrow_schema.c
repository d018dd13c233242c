/* Types to and from ArrowSchema. Dictionaries, runs and extension types import as their values. */
#include "column/arrow.h"

#include "column/arrow_format.h"
#include "text/utf8.h"

/* Metadata is an int32 count of pairs, then keys and values, each after its int32 size. */
#define LABELS_KEY "torchframe:index"
static const char named_labels[] = "\1\0\0\0\20\0\0\0" LABELS_KEY "\5\0\0\0named";
static const char unnamed_labels[] = "\1\0\0\0\20\0\0\0" LABELS_KEY "\7\0\0\0unnamed";
_Static_assert(sizeof LABELS_KEY - 1 == 020, "the size that is written before the key");

static int32_t read_int32(const char **cursor) {
    int32_t value;
    memcpy(&value, *cursor, 4);
    *cursor += 4;
    return value;
}

static bool read_text_is(const char **cursor, const char *expected, bool *equal) {
    int32_t size = read_int32(cursor);
    if (size < 0)
        return false;
    *equal = (size_t)size == strlen(expected) && memcmp(*cursor, expected, (size_t)size) == 0;
    *cursor += size;
    return true;
}

static tf_arrow_labels find_labels(const struct ArrowSchema *schema) {
    for (int64_t field = 0; field < schema->n_children; field++) {
        const char *cursor = schema->children[field]->metadata;
        bool marked = false, named = false;
        for (int32_t pairs = cursor ? read_int32(&cursor) : 0; pairs > 0; pairs--) {
            if (!read_text_is(&cursor, LABELS_KEY, &marked) ||
                !read_text_is(&cursor, "named", &named))
                break;
            if (marked)
                return (tf_arrow_labels){field, named};
        }
    }
    return TF_ARROW_NO_LABELS;
}

static tf_status check_schema(const struct ArrowSchema *schema, int depth, tf_error *error) {
    if (!schema || !schema->release)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow schema is missing or already released");
    if (!schema->format)
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow schema has no format");
    if (schema->n_children < 0 || (schema->n_children > 0 && !schema->children))
        return TF_FAIL(error, TF_VALUE_ERROR, "the Arrow schema lacks its %lld children",
                       (long long)schema->n_children);
    if (schema->name && !tf_utf8_is_valid(schema->name, (int64_t)strlen(schema->name)))
        return TF_FAIL(error, TF_VALUE_ERROR, "a name in the Arrow schema is not valid UTF-8");
    /* Types have a tighter limit. This one leaves room for encodings, and stops a cycle. */
    if (depth > 2 * TF_TYPE_MOST_DEPTH)
        return TF_FAIL(error, TF_VALUE_ERROR, "a type may be nested at most %d levels deep",
                       TF_TYPE_MOST_DEPTH);
    return TF_OK;
}

static const tf_type *import_type(const struct ArrowSchema *schema, int depth, tf_error *error);

static tf_status import_field(const struct ArrowSchema *parent, int64_t i, int depth,
                              tf_field *field, tf_error *error) {
    const struct ArrowSchema *child = parent->children[i];
    TF_TRY(check_schema(child, depth + 1, error));
    const char *name = child->name ? child->name : "";
    *field = (tf_field){name, (int64_t)strlen(name), import_type(child, depth + 1, error)};
    if (field->type)
        return TF_OK;
    if (strcmp(parent->format, "+s") == 0)
        tf_arrow_blame(name, depth, error);
    return error->status;
}

static const tf_type *import_dictionary(const struct ArrowSchema *schema, int depth,
                                        tf_error *error) {
    tf_arrow_format indices;
    if (tf_arrow_format_parse(schema->format, &indices, error) ||
        check_schema(schema->dictionary, depth + 1, error))
        return NULL;
    if (tf_type_is_integer(indices.id) && schema->n_children == 0)
        return import_type(schema->dictionary, depth + 1, error);
    tf_error_set(error, TF_VALUE_ERROR, "dictionary indices must be integers, not format '%.40s'",
                 schema->format);
    return NULL;
}

/* `schema` has been checked. */
static const tf_type *import_type(const struct ArrowSchema *schema, int depth, tf_error *error) {
    if (schema->dictionary)
        return import_dictionary(schema, depth, error);
    tf_field *fields = tf_alloc(schema->n_children, sizeof *fields, error);
    if (!fields)
        return NULL;
    int64_t count = 0;
    while (count < schema->n_children && !import_field(schema, count, depth, &fields[count], error))
        count++;
    const tf_type *type = NULL;
    if (count == schema->n_children)
        type = tf_arrow_format_type(schema->format, fields, count, error);
    while (count > 0)
        tf_type_release(fields[--count].type);
    tf_free(fields);
    return type;
}

const tf_type *tf_arrow_import_schema(const struct ArrowSchema *schema, tf_arrow_labels *labels,
                                      tf_error *error) {
    const tf_type *type = check_schema(schema, 0, error) ? NULL : import_type(schema, 0, error);
    if (type)
        *labels = strcmp(schema->format, "+s") == 0 ? find_labels(schema) : TF_ARROW_NO_LABELS;
    return type;
}

/* A consumer may move a child out, so each schema owns its own text. */
static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    tf_free(schema->private_data);
    schema->release = NULL;
}

/* One block: | children | pointers to them | name | format | zone | */
static tf_status schema_new(const tf_field *field, struct ArrowSchema *out, tf_error *error) {
    const tf_type *type = field->type;
    const char *format = tf_arrow_format_of(type), *zone = type->zone ? type->zone : "";
    size_t name_size = strlen(field->name) + 1, format_size = strlen(format);
    size_t zone_size = strlen(zone) + 1, n_children = (size_t)type->n_fields;
    if ((int64_t)name_size <= field->name_size)
        return TF_FAIL(error, TF_VALUE_ERROR,
                       "Arrow cannot carry the NUL character in the name '%.60s\\x00...'",
                       field->name);
    size_t size = n_children * (sizeof *out + sizeof(void *)) + name_size + format_size + zone_size;
    struct ArrowSchema *children = tf_alloc_zeroed(1, (int64_t)size, error);
    if (!children)
        return TF_MEMORY_ERROR;
    struct ArrowSchema **pointers = (struct ArrowSchema **)(children + n_children);
    for (size_t i = 0; i < n_children; i++)
        pointers[i] = &children[i];
    char *name = memcpy((void *)(pointers + n_children), field->name, name_size);
    memcpy(name + name_size, format, format_size + 1);
    memcpy(name + name_size + format_size, zone, zone_size);
    *out = (struct ArrowSchema){.format = name + name_size,
                                .name = name,
                                .flags = ARROW_FLAG_NULLABLE,
                                .n_children = type->n_fields,
                                .children = pointers,
                                .release = release_schema,
                                .private_data = children};
    return TF_OK;
}

static tf_status export_field(const tf_field *field, struct ArrowSchema *out, tf_error *error) {
    const tf_type *type = field->type;
    TF_TRY(schema_new(field, out, error));
    for (int64_t i = 0; i < type->n_fields; i++) {
        if (export_field(&type->fields[i], out->children[i], error)) {
            release_schema(out);
            return error->status;
        }
    }
    if (type->id == TF_MAP) /* Arrow allows neither a null entry nor a null key. */
        out->children[0]->flags = out->children[0]->children[0]->flags = 0;
    return TF_OK;
}

tf_status tf_arrow_export_schema(const tf_type *type, tf_arrow_labels labels,
                                 struct ArrowSchema *out, tf_error *error) {
    out->release = NULL;
    TF_TRY(export_field(&(tf_field){"", 0, type}, out, error));
    if (labels.field >= 0)
        out->children[labels.field]->metadata = labels.named ? named_labels : unnamed_labels;
    return TF_OK;
}
