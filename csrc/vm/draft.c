/* The passes that find each node's loop, whether it is needed, and who uses it. */
#include "vm/draft.h"

#include "base/memory.h"

static bool is_needed(const tf_draft *drafts, const tf_node *node) {
    tf_effect effect = tf_info(node)->effect;
    return effect == TF_ASSIGNS ? drafts[node->arguments[0]].live
                                : effect == TF_FAULTS || effect == TF_STORES || effect == TF_JUMPS;
}

/* Backwards, and again whenever a variable turns out to be read: its assignments come later. */
static void find_live(tf_draft *drafts, int32_t count) {
    for (tf_value at = 0; at < count; at++)
        drafts[at].live = at == TF_ALL_ROWS;
    for (bool again = true; again;) {
        again = false;
        for (tf_value at = count - 1; at > TF_ALL_ROWS; at--) {
            tf_draft *draft = &drafts[at];
            draft->live = draft->live || is_needed(drafts, &draft->node);
            for (int k = 0; draft->live && k <= draft->node.n_arguments; k++) {
                tf_draft *used = &drafts[tf_node_operand(&draft->node, k)];
                again |= !used->live && tf_info(&used->node)->effect == TF_CARRIES;
                used->live = true;
            }
            if (draft->live && draft->onto != TF_NONE)
                drafts[draft->onto].live = true;
        }
    }
}

static void use(tf_draft *drafts, tf_value value, tf_value user, int32_t count) {
    tf_draft *used = &drafts[value];
    used->n_users++;
    used->last_user =
        (tf_value)tf_max(used->last_user, used->loop == drafts[user].loop ? user : count);
}

static void find_users(tf_draft *drafts, int32_t count) {
    find_live(drafts, count);
    for (tf_value at = 0; at < count; at++) {
        tf_draft *draft = &drafts[at];
        draft->n_users = 0;
        draft->last_user = draft->live ? at : TF_NONE;
        for (int k = 0; draft->live && k <= draft->node.n_arguments; k++)
            use(drafts, tf_node_operand(&draft->node, k), at, count);
        if (draft->live && draft->onto != TF_NONE)
            use(drafts, draft->onto, at, count);
    }
}

/* A LOOP and its REPEAT count as inside. */
static void find_loops(tf_draft *drafts, int32_t count) {
    tf_value loop = TF_NONE;
    for (tf_value at = 0; at < count; at++) {
        tf_opcode op = drafts[at].node.op;
        if (op == TF_OP_LOOP) {
            drafts[at].node.immediate.scalar.i = loop;
            loop = at;
        }
        drafts[at].loop = tf_node_is_hoisted(&drafts[at].node) ? TF_NONE : loop;
        if (op == TF_OP_REPEAT)
            loop = (tf_value)drafts[loop].node.immediate.scalar.i;
    }
}

tf_draft *tf_drafts_new(const tf_graph *graph, tf_error *error) {
    int32_t count = graph->n_nodes;
    tf_draft *drafts = tf_alloc(count, sizeof *drafts, error);
    if (!drafts)
        return NULL;
    for (tf_value at = 0; at < count; at++)
        drafts[at] = (tf_draft){.node = graph->nodes[at], .onto = TF_NONE};
    find_loops(drafts, count);
    find_users(drafts, count);
    tf_draft_fuse(drafts, count);
    find_users(drafts, count);
    return drafts;
}
