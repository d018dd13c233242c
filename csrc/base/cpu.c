#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "base/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

#ifdef __linux__

/* The first line of a file that starts with `prefix`, without the prefix; "" if there is none. */
static void read_line(const char *directory, const char *name, const char *prefix,
                      char line[static PATH_MAX]) {
    char text[2 * PATH_MAX];
    line[0] = '\0';
    (void)snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    while (!line[0] && fgets(text, PATH_MAX, file))
        if (strncmp(text, prefix, strlen(prefix)) == 0)
            (void)snprintf(line, PATH_MAX, "%.*s", (int)strcspn(text + strlen(prefix), "\n"),
                           text + strlen(prefix));
    (void)fclose(file);
}

/* Rounds up. A quota that is "max", negative or absent is no limit. */
static int64_t quota_cores(const char *quota_text, const char *period_text) {
    int64_t quota = strtoll(quota_text, NULL, 10);
    int64_t period = strtoll(period_text, NULL, 10);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT_MAX;
}

static int64_t cgroup_cores(void) {
    char quota[PATH_MAX], period[PATH_MAX], group[PATH_MAX], directory[PATH_MAX + 16];
    read_line("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "", quota);
    read_line("/sys/fs/cgroup/cpu", "cpu.cfs_period_us", "", period);
    int64_t cores = quota_cores(quota, period);

    /* In version 2, this process's group and each of its ancestors may set "quota period". */
    read_line("/proc/self", "cgroup", "0::", group);
    for (;;) {
        (void)snprintf(directory, sizeof directory, "/sys/fs/cgroup%s", group);
        read_line(directory, "cpu.max", "", quota);
        cores = tf_min(cores, quota_cores(quota, quota + strcspn(quota, " ")));
        char *slash = strrchr(group, '/');
        if (!slash)
            return cores;
        *slash = '\0';
    }
}

int tf_cpu_count(void) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t cores = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)tf_max(1, tf_min(cores, cgroup_cores()));
}

#else

int tf_cpu_count(void) {
    return (int)tf_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

#endif
