#include "vm/graph.h"

#include "vm/immediates.h"
#include "vm/sink.h"

#include <string.h>

#define DESCRIBE(name, signature, effect, ...)                                              \
    {#name, signature, TF_##effect,                                                         \
     (signature)[sizeof(signature) - 2] == ':' ? '\0' : (signature)[sizeof(signature) - 2], \
     #__VA_ARGS__},
const tf_opcode_info tf_opcodes[TF_OPCODE_COUNT] = {TF_OPCODES(DESCRIBE)};

/* The register class that holds the values of a column type, or 0. */
static char class_of_type(tf_type_id id) {
    if (id == TF_BOOL)
        return 'b';
    if (tf_type_is_integer(id) || id == TF_DATE || id == TF_TIMESTAMP || id == TF_DURATION)
        return 'i';
    if (tf_type_is_float(id))
        return 'f';
    if (id == TF_LIST)
        return 'l';
    return id == TF_STRING || id == TF_BINARY ? 't' : '\0';
}

/* 0 unless `value` is defined before node `user`. */
static char class_of_value(const tf_graph *graph, tf_value value, tf_value user) {
    if (value < 0 || value >= user)
        return '\0';
    return tf_opcodes[graph->nodes[value].op].result;
}

static bool arguments_fit(const tf_graph *graph, tf_value at) {
    const tf_node *node = &graph->nodes[at];
    const char *signature = tf_opcodes[node->op].signature;
    bool variadic = signature[0] == '*';
    if (variadic ? node->n_arguments < 1 || node->n_arguments > TF_MOST_ARGUMENTS
                 : node->n_arguments != strchr(signature, ':') - signature)
        return false;
    for (int k = 0; k < node->n_arguments; k++) {
        char class = class_of_value(graph, node->arguments[k], at);
        if (variadic ? class != 'i' && class != 'f' : class != signature[k])
            return false;
    }
    return true;
}

static bool column_fits(const tf_graph *graph, const tf_node *node) {
    const tf_opcode_info *info = &tf_opcodes[node->op];
    uint64_t column = node->immediate.scalar.u;
    bool reads_list = node->op >= TF_OP_LOAD_LIST && node->op <= TF_OP_LOAD_ITEM_LIST;
    if (info->effect == TF_LOADS)
        return column < (uint64_t)graph->n_inputs &&
               (node->op == TF_OP_LOAD_VALID ||
                class_of_type(graph->inputs[column]) == (reads_list ? 'l' : info->result));
    if (info->effect == TF_STORES)
        return column < (uint64_t)graph->n_outputs &&
               (node->op == TF_OP_STORE_VALID ||
                class_of_type(graph->outputs[column]->id) == info->signature[0]);
    return node->op != TF_OP_ROOT || column < (uint64_t)graph->n_roots;
}

static const char *find_fault(const tf_graph *graph, tf_value at) {
    const tf_node *node = &graph->nodes[at];
    if ((unsigned)node->op >= TF_OPCODE_COUNT)
        return "is no instruction";
    if (at == TF_ALL_ROWS) {
        bool all_rows = node->op == TF_OP_CONST_BIT && node->immediate.scalar.i == 1 &&
                        node->n_arguments == 0 && node->mask == TF_ALL_ROWS;
        return all_rows ? NULL : "is not the mask of all rows";
    }
    if (class_of_value(graph, node->mask, at) != 'b')
        return "has no mask";
    if (!arguments_fit(graph, at))
        return "has the wrong arguments";
    if (tf_opcodes[node->op].effect == TF_ASSIGNS &&
        (tf_opcodes[graph->nodes[node->arguments[0]].op].effect != TF_CARRIES ||
         node->arguments[0] == node->arguments[1]))
        return "has no variable to assign to";
    if (!tf_immediate_fits(graph, node))
        return "has a constant that its instruction cannot take";
    return column_fits(graph, node) ? NULL : "has no column of its type";
}

/* An output has room for one value a row, and holds anything until then. Takes 64 at a time. */
static bool stores_each_once(const tf_graph *graph, int first_output) {
    uint64_t stored = 0;
    for (const tf_node *node = graph->nodes; node < graph->nodes + graph->n_nodes; node++) {
        uint64_t place = node->immediate.scalar.u - (uint64_t)first_output;
        if (tf_opcodes[node->op].effect != TF_STORES || node->op == TF_OP_STORE_VALID ||
            place >= 64)
            continue;
        if (stored >> place & 1)
            return false;
        stored |= UINT64_C(1) << place;
    }
    return stored == tf_bits_low(graph->n_outputs - first_output);
}

tf_status tf_graph_verify(const tf_graph *graph, tf_error *error) {
    if (graph->n_nodes < 1 || graph->n_nodes > TF_MOST_NODES)
        return TF_FAIL(error, TF_VALUE_ERROR, "a program has 1 to %d nodes, not %d", TF_MOST_NODES,
                       graph->n_nodes);
    for (int i = 0; i < graph->n_outputs; i++) {
        char class = class_of_type(graph->outputs[i]->id);
        if (!class || (tf_is_view(class) && !tf_sink_takes(graph->outputs[i])))
            return TF_FAIL(error, TF_VALUE_ERROR, "a program cannot write its output %d", i);
    }
    int depth = 0;
    for (tf_value at = 0; at < graph->n_nodes && depth >= 0; at++) {
        const char *fault = find_fault(graph, at);
        const tf_node *node = &graph->nodes[at];
        if (!fault && depth > 0 && tf_opcodes[node->op].effect == TF_STORES)
            fault = "stores within a loop";
        if (fault)
            return TF_FAIL(error, TF_VALUE_ERROR, "node %d of a program %s", at, fault);
        depth += (node->op == TF_OP_LOOP) - (node->op == TF_OP_REPEAT);
    }
    if (depth)
        return TF_FAIL(error, TF_VALUE_ERROR, "the loops of a program do not nest");
    for (int first = 0; first < graph->n_outputs; first += 64)
        if (!stores_each_once(graph, first))
            return TF_FAIL(error, TF_VALUE_ERROR, "a program must store each output once");
    return TF_OK;
}
