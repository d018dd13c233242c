/* The types in which column operators compute: NumPy 2's rules (NEP 50). */
#ifndef TF_VM_PROMOTION_H
#define TF_VM_PROMOTION_H

#include "column/type.h"

/* The type that holds two numeric types. */
tf_type_id tf_promote(tf_type_id a, tf_type_id b);

/* The type for a numeric column beside a Python int or float, which adapts where it can. */
tf_type_id tf_promote_weak(tf_type_id column, tf_type_id scalar);

#endif
