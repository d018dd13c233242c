#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "base/limits.h"

#include "base/reserve.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t physical_memory(void) {
    int64_t pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? pages * sysconf(_SC_PAGESIZE) : INT64_MAX;
}

#ifdef __linux__

/* What follows `marker` on the first line of a file that holds it; "" if there is none. */
static void read_line(const char *directory, const char *name, const char *marker,
                      char line[static PATH_MAX]) {
    char text[3 * PATH_MAX];
    line[0] = '\0';
    (void)snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    while (!line[0] && fgets(text, PATH_MAX, file)) {
        const char *found = strstr(text, marker);
        const char *rest = found ? found + strlen(marker) : "";
        (void)snprintf(line, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    (void)fclose(file);
}

/* Zero for "max", and for a file that is absent. */
static int64_t read_number(const char *directory, const char *name, const char *marker) {
    char line[PATH_MAX];
    read_line(directory, name, marker, line);
    return strtoll(line, NULL, 10);
}

/* This process's group and each of its ancestors may set a limit. */
static int64_t least_over_groups(const char *mount, const char *marker,
                                 int64_t (*limit)(const char *directory)) {
    char group[PATH_MAX], directory[2 * PATH_MAX];
    read_line("/proc/self", "cgroup", marker, group);
    for (int64_t least = INT64_MAX;;) {
        (void)snprintf(directory, sizeof directory, "%s%s", mount, group);
        least = tf_min(least, limit(directory));
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

/* Rounds up. */
static int64_t quota_cores(int64_t quota, int64_t period) {
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

static int64_t cores_v1(const char *group) {
    return quota_cores(read_number(group, "cpu.cfs_quota_us", ""),
                       read_number(group, "cpu.cfs_period_us", ""));
}

static int64_t cores_v2(const char *group) {
    return quota_cores(read_number(group, "cpu.max", ""), read_number(group, "cpu.max", " "));
}

int tf_limits_cores(void) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t cores = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    cores = tf_min(cores, cores_v1("/sys/fs/cgroup/cpu"));
    return (int)tf_max(1, tf_min(cores, least_over_groups("/sys/fs/cgroup", "0::", cores_v2)));
}

/* Cached files give way, so only anonymous memory counts as used. */
static int64_t memory_left(const char *group, const char *limit_file, const char *used_marker) {
    int64_t limit = read_number(group, limit_file, "");
    return limit > 0 ? limit - read_number(group, "memory.stat", used_marker) : INT64_MAX;
}

static int64_t memory_v1(const char *group) {
    return memory_left(group, "memory.limit_in_bytes", "total_rss ");
}

static int64_t memory_v2(const char *group) {
    return memory_left(group, "memory.max", "anon ");
}

int64_t tf_limits_memory(void) {
    int64_t kibibytes = read_number("/proc", "meminfo", "MemAvailable:");
    int64_t bytes = kibibytes > 0 ? kibibytes * 1024 : physical_memory();
    bytes = tf_min(bytes, least_over_groups("/sys/fs/cgroup/memory", ":memory:", memory_v1));
    return tf_max(0, tf_min(bytes, least_over_groups("/sys/fs/cgroup", "0::", memory_v2)));
}

#else

int tf_limits_cores(void) {
    return (int)tf_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

int64_t tf_limits_memory(void) {
    return physical_memory();
}

#endif

bool tf_limits_allow(double bytes) {
    if (bytes <= 64e6 || bytes <= (double)tf_limits_memory())
        return true;
    tf_reserve_empty();
    return bytes <= (double)tf_limits_memory();
}

tf_status tf_limits_require(double bytes, const char *doing, int64_t rows, tf_error *error) {
    if (tf_limits_allow(bytes))
        return TF_OK;
    return TF_FAIL(error, TF_MEMORY_ERROR,
                   "cannot allocate %.1f GB for %s %lld rows; %.1f GB is free", bytes / 1e9, doing,
                   (long long)rows, (double)tf_limits_memory() / 1e9);
}
