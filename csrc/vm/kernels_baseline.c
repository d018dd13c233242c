#include "vm/kernels.h"

#define TF_KERNEL_TARGET
TF_KERNELS(tf_kernels_baseline);
