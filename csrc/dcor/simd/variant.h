/* The table of one variant's kernels, under the name VARIANT. */
#ifndef TF_DCOR_SIMD_VARIANT_H
#define TF_DCOR_SIMD_VARIANT_H

#include "dcor/simd/couples.h"
#include "dcor/simd/tiles.h"

const tf_dcor_kernels VARIANT = {
    squares, lengths, powers, moments,
    dot,     leaf,    split,  LANES > 2 ? tf_crossed_dot_avx2 : tf_crossed_dot_baseline,
};

#endif
