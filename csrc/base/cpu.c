#include "base/cpu.h"

#include <stdatomic.h>

static _Atomic tf_simd selected = TF_SIMD_BASELINE;

const char *tf_simd_name(tf_simd simd) {
    static const char *const names[TF_SIMD_COUNT] = {"baseline", "avx2", "avx512"};
    return names[simd];
}

tf_simd tf_simd_widest(void) {
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("popcnt");
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (avx2)
        return avx512 ? TF_SIMD_AVX512 : TF_SIMD_AVX2;
#endif
    return TF_SIMD_BASELINE;
}

tf_simd tf_simd_current(void) {
    return atomic_load_explicit(&selected, memory_order_relaxed);
}

void tf_simd_select(tf_simd simd) {
    assert(simd <= tf_simd_widest());
    selected = simd;
}
