/* The table of one variant's kernels, under the name VARIANT. */
#ifndef TF_DCOR_SIMD_VARIANT_H
#define TF_DCOR_SIMD_VARIANT_H

#include "dcor/simd/couples.h"
#include "dcor/simd/tiles.h"

const tf_dcor_kernels VARIANT = {squares, lengths, powers, moments, dot, gathered_dot, leaf, split};

#endif
