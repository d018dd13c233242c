/* A graph on its way to becoming a program: a copy of its nodes that passes may rewrite. */
#ifndef TF_VM_DRAFT_H
#define TF_VM_DRAFT_H

#include "vm/graph.h"

enum { TF_NONE = -1 };

typedef struct {
    tf_node node;
    tf_value onto; /* a value whose register this one takes over, keeping it outside the mask */
    tf_value loop; /* the LOOP of the innermost loop that it is in, or TF_NONE */
    bool live;
    int32_t n_users;
    tf_value last_user; /* TF_NONE for a dead node */
    tf_value renamed;   /* what a pass has made of it */
    tf_value next_free; /* links the nodes whose registers are free again */
} tf_draft;

TF_INLINE const tf_opcode_info *tf_info(const tf_node *node) {
    return &tf_opcodes[node->op];
}

/* A node reads its arguments, then its mask. */
TF_INLINE tf_value tf_node_operand(const tf_node *node, int k) {
    return k < node->n_arguments ? node->arguments[k] : node->mask;
}

/* Whether a node is the same in every turn of a loop, and so runs before the outermost one. */
TF_INLINE bool tf_node_is_hoisted(const tf_node *node) {
    return (tf_info(node)->effect == TF_LOADS || node->op == TF_OP_ROOT) &&
           node->n_arguments == 0 && node->mask == TF_ALL_ROWS;
}

/* A draft for each node of a verified graph, fused, with its users known. The caller frees them. */
tf_draft *tf_drafts_new(const tf_graph *graph, tf_error *error);

/* Merges steps, each of which is a pass over a block. Needs the users, and leaves them stale. */
void tf_draft_fuse(tf_draft *drafts, int32_t count);

#endif
