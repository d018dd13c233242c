#include "vm/kernels.h"

#define TF_KERNEL_TARGET TF_TARGET_AVX2
TF_KERNELS(tf_kernels_avx2);
