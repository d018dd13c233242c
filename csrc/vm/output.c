/* The columns that a program's runs fill. */
#include "vm/program.h"

/* The levels below the first start empty, and grow as sinks are drained. */
static tf_status make_buffers(tf_column *column, bool nullable, tf_error *error) {
    const tf_type *type = column->type;
    int64_t words = tf_bits_words(column->length);
    if (type->id == TF_STRING || type->id == TF_LIST) {
        TF_TRY(tf_buffer_resize(&column->values, column->length + 1, 8, error));
        *(int64_t *)tf_buffer_host(column->values) = 0;
    } else {
        TF_TRY(tf_buffer_resize(&column->values, type->width ? column->length : words,
                                type->width ? type->width : 8, error));
    }
    if (type->id == TF_STRING)
        TF_TRY(tf_buffer_resize(&column->data, 0, 1, error));
    if (type->id == TF_LIST) {
        column->children[0] = tf_column_new(type->fields[0].type, 0, error);
        TF_TRY(column->children[0] ? make_buffers(column->children[0], false, error)
                                   : TF_MEMORY_ERROR);
    }
    return nullable ? tf_buffer_resize(&column->validity, words, 8, error) : TF_OK;
}

tf_column *tf_program_new_output(const tf_program *program, int index, int64_t length,
                                 tf_error *error) {
    tf_column *column = tf_column_new(program->outputs[index].type, length, error);
    bool nullable = program->outputs[index].nullable;
    return column ? tf_column_or_release(column, make_buffers(column, nullable, error)) : NULL;
}

void tf_program_seal_output(tf_column *output) {
    tf_buffer *validity = output->validity;
    output->validity = NULL;
    tf_column_set_validity(output, validity);
}
