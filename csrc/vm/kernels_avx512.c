#include "vm/kernels.h"

#define TF_KERNEL_TARGET TF_TARGET_AVX512
TF_KERNELS(tf_kernels_avx512);
