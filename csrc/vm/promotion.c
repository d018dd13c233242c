#include "vm/promotion.h"

static int width(tf_type_id id) {
    return tf_type_plain(id)->width;
}

tf_type_id tf_promote(tf_type_id a, tf_type_id b) {
    /* The order of the ids is: boolean, signed, unsigned, float, each from narrow to wide. */
    tf_type_id low = a < b ? a : b, high = a < b ? b : a;
    if (high == TF_FLOAT32 && tf_type_is_integer(low))
        return width(low) <= 2 ? TF_FLOAT32 : TF_FLOAT64;
    if (!tf_type_is_signed(low) || !tf_type_is_unsigned(high))
        return high;
    if (width(low) > width(high))
        return low;
    return high == TF_UINT64 ? TF_FLOAT64 : (tf_type_id)(TF_INT16 + (high - TF_UINT8));
}

tf_type_id tf_promote_weak(tf_type_id column, tf_type_id scalar) {
    if (tf_type_is_float(scalar))
        return tf_type_is_float(column) ? column : TF_FLOAT64;
    return column == TF_BOOL ? TF_INT64 : column;
}
