/*
 * Operators on whole columns, each built as a small program for the machine.
 *
 * Nulls propagate, but & and | on booleans are three-valued. Types promote as in NumPy 2. Where
 * NumPy would wrap an integer, or give 0 for a zero divisor, these fail and name the row.
 */
#ifndef TF_VM_OPERATORS_H
#define TF_VM_OPERATORS_H

#include "column/column.h"

typedef enum {
    TF_ADD,
    TF_SUBTRACT,
    TF_MULTIPLY,
    TF_DIVIDE,
    TF_FLOOR_DIVIDE,
    TF_MODULO,
    TF_POWER,
    TF_SHIFT_LEFT,
    TF_SHIFT_RIGHT,
    TF_AND,
    TF_OR,
    TF_XOR,
    /* Comparisons, in the order of CPython's Py_LT to Py_GE. */
    TF_LESS,
    TF_LESS_EQUAL,
    TF_EQUAL,
    TF_NOT_EQUAL,
    TF_GREATER,
    TF_GREATER_EQUAL,
    /* These have one operand. */
    TF_NEGATIVE,
    TF_POSITIVE,
    TF_ABSOLUTE,
    TF_INVERT,
} tf_operation;

typedef struct {
    tf_column *column;
    bool scalar; /* the column has one row, which stands for all */
    bool weak;   /* a Python int or float, which takes the other operand's type */
} tf_operand;

TF_INLINE bool tf_operation_compares(tf_operation operation) {
    return operation >= TF_LESS && operation <= TF_GREATER_EQUAL;
}

/* At least one operand is no scalar. For an operation that has only one, pass it twice. */
tf_column *tf_operate(tf_operation operation, tf_operand a, tf_operand b, tf_error *error);

#endif
