#include "vm/immediates.h"

#include "text/edit.h"
#include "text/moments.h"
#include "text/strip.h"
#include "text/utf8.h"

bool tf_opcode_takes_bytes(tf_opcode op) {
    return op == TF_OP_CONST_TEXT || op == TF_OP_MOMENT_TO_TEXT || op == TF_OP_MOMENT_STAMP ||
           op == TF_OP_TEXT_TO_MOMENT || op == TF_OP_ZONE_OFFSET || op == TF_OP_TEXT_TRANSLATE ||
           op == TF_OP_OBJECT_FIND_TUPLE;
}

/* ---- Tables ---- */

static bool all_at_most(const uint8_t *bytes, int count, int most) {
    for (int i = 0; i < count; i++)
        if (bytes[i] > most)
            return false;
    return true;
}

static bool is_stamp(tf_text table) {
    const tf_stamp *stamp = (const void *)table.bytes;
    return table.size == sizeof *stamp && stamp->size <= TF_STAMP_SIZE &&
           all_at_most(stamp->places, TF_STAMP_PAIRS, stamp->size);
}

static bool is_moment_format(tf_text table) {
    const tf_moment_format *format = (const void *)table.bytes;
    if ((size_t)table.size < sizeof *format ||
        (size_t)table.size != sizeof *format + format->n_tokens * sizeof(tf_token))
        return false;
    for (int i = 0; i < format->n_tokens; i++)
        if (format->tokens[i].field >= TF_FIELD_COUNT || format->tokens[i].longest > 6)
            return false;
    return format->stencil.size <= TF_STENCIL_SIZE &&
           all_at_most(format->stencil.pairs, TF_STENCIL_PAIRS, TF_STENCIL_SIZE + 2);
}

static bool is_translation(tf_text table) {
    const tf_translation *header = (const void *)table.bytes;
    if ((size_t)table.size < sizeof *header || header->count < 128 || header->longest < 1 ||
        header->count > ((size_t)table.size - sizeof *header) / sizeof *header->entries)
        return false;
    for (uint32_t i = 0; i < header->count; i++) {
        tf_translation_entry entry = header->entries[i];
        if (entry.size > header->longest ||
            (int64_t)entry.offset + entry.size + TF_TEXT_SLACK > table.size)
            return false;
    }
    return true;
}

/* ---- Arguments ---- */

static bool is_units_in_a_second(const tf_node *node) {
    int64_t units = node->immediate.scalar.i;
    return node->op == TF_OP_CONST_INT &&
           (units == 1 || units == 1000 || units == 1000000 || units == 1000000000);
}

static const tf_node *argument(const tf_graph *graph, const tf_node *node, int k) {
    return &graph->nodes[node->arguments[k]];
}

static bool cuts_same_texts(const tf_node *cut, const tf_node *part) {
    return (cut->op == TF_OP_TEXT_PARTITION || cut->op == TF_OP_TEXT_RPARTITION) &&
           cut->arguments[0] == part->arguments[0] && cut->arguments[1] == part->arguments[1];
}

bool tf_immediate_fits(const tf_graph *graph, const tf_node *node) {
    const tf_text *table = &node->immediate.text;
    int64_t number = node->immediate.scalar.i;
    if (node->op >= TF_OP_PATTERN_FIND && node->op <= TF_OP_PATTERN_REPLACE)
        return argument(graph, node, 1)->op == TF_OP_CONST_TEXT;
    if (node->op >= TF_OP_MATCH_HAS && node->op <= TF_OP_MATCH_END)
        return number >= 0;
    switch (node->op) {
    case TF_OP_MOMENT_TO_TEXT:
        return tf_utf8_is_valid(table->bytes, table->size);
    case TF_OP_MOMENT_STAMP:
        return is_stamp(*table);
    case TF_OP_TEXT_TO_MOMENT:
        return is_moment_format(*table);
    case TF_OP_ZONE_OFFSET:
        return table->size > 0 && table->size % 16 == 0;
    case TF_OP_TEXT_TRANSLATE:
        return is_translation(*table);
    case TF_OP_TEXT_PART:
        return number >= 0 && number <= 2 && cuts_same_texts(argument(graph, node, 2), node);
    case TF_OP_TEXT_STRIP:
    case TF_OP_TEXT_STRIP_SPACE:
        return number >= TF_LEFT && number <= TF_BOTH_SIDES;
    case TF_OP_TEXT_JUSTIFY:
        return number >= TF_JUSTIFY_LEFT && number <= TF_JUSTIFY_CENTER;
    case TF_OP_PARSE_TIMESTAMP:
    case TF_OP_SPELL_TIMESTAMP:
        return is_units_in_a_second(argument(graph, node, 1));
    default:
        return true;
    }
}
