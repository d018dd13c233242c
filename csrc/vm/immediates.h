/* What an instruction trusts without looking: its immediate, and arguments that act as one. */
#ifndef TF_VM_IMMEDIATES_H
#define TF_VM_IMMEDIATES_H

#include "vm/graph.h"

/* Whether the immediate is bytes, and so in its `text`. */
bool tf_opcode_takes_bytes(tf_opcode op);

/* The node's arguments must be sound already. Of a table, only what addresses memory is checked. */
bool tf_immediate_fits(const tf_graph *graph, const tf_node *node);

#endif
