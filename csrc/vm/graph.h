/*
 * What the machine is asked to compute: a typed dataflow graph in single assignment.
 *
 * Control flow is data. A branch splits a mask in two, a join merges the masks and selects
 * between the values, and so every row runs down the one list of nodes, idle where it is masked.
 * A loop runs a stretch of that list again, while any row is left in its mask.
 */
#ifndef TF_VM_GRAPH_H
#define TF_VM_GRAPH_H

#include "column/type.h"
#include "vm/cell.h"
#include "vm/opcodes.h"
#include "vm/scalar.h"

enum { TF_MOST_ARGUMENTS = 4, TF_MOST_NODES = 1 << 20 };

/*
 * Spare values after each array that a host sees. NumPy before 2.0.2 takes adjacent arrays for
 * overlapping ones, and then computes with libm, which gives other bits.
 */
enum { TF_HOST_GAP = 8 };

/* A function from outside the machine, such as a loop of NumPy's. Embed it in its own state. */
typedef struct tf_host {
    /* Computes results[i] from each arguments[k][i], or else sets bit i of `failed`. */
    void (*call)(const struct tf_host *host, int count, tf_scalar *const *arguments,
                 tf_scalar *results, uint64_t *failed);
    bool serial; /* it may run only on the thread that runs the program */
} tf_host;

typedef union {
    tf_scalar scalar;
    tf_text text;
    const tf_host *host;
} tf_immediate;

/* The position of a node in its graph, standing for its result. */
typedef int32_t tf_value;

/* Node 0 of every graph is the CONST_BIT 1: the mask of all rows. */
enum { TF_ALL_ROWS = 0 };

typedef struct {
    tf_opcode op;
    tf_value mask;
    int32_t n_arguments;
    tf_value arguments[TF_MOST_ARGUMENTS];
    tf_immediate immediate;
} tf_node;

typedef struct {
    const tf_node *nodes;
    int32_t n_nodes;
    const tf_type_id *inputs;
    int32_t n_inputs;
    const tf_type *const *outputs; /* one with a STORE_VALID gets a validity bitmap */
    int32_t n_outputs, n_roots;
} tf_graph;

typedef struct {
    const char *name;
    const char *signature;
    tf_effect effect;
    char result;      /* a register class, or 0 */
    const char *loop; /* with what it is given, as opcodes.h spells them */
} tf_opcode_info;

extern const tf_opcode_info tf_opcodes[TF_OPCODE_COUNT];

/* Whether a register class holds cells, of 16 bytes. */
TF_INLINE bool tf_is_view(char class) {
    return class == 't' || class == 'l';
}

/*
 * Checks structure, register classes and immediates. The maker must still read a value only in rows
 * that computed it, take items, objects and patterns only for what they are, and give true hints.
 */
tf_status tf_graph_verify(const tf_graph *graph, tf_error *error);

#endif
