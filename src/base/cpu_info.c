#include "base/cpu_info.h"

#include "base/scalar_math.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#endif

const char *bary_isa_name(bary_isa isa) {
    static const char *const names[] = {"default", "portable", "sse", "neon", "avx2", "avx512"};
    return (size_t)isa < COUNT_OF(names) ? names[isa] : "unknown";
}

bary_isa bary_select_isa(bary_isa max_isa) {
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
    if (BUILT_AVX512 && max_isa >= BARY_ISA_AVX512 && has_avx512)
        return BARY_ISA_AVX512;
    if (BUILT_AVX2 && max_isa >= BARY_ISA_AVX2 && has_avx2)
        return BARY_ISA_AVX2;
    if (BUILT_SSE && max_isa >= BARY_ISA_SSE && __builtin_cpu_supports("sse4.2") &&
        __builtin_cpu_supports("popcnt"))
        return BARY_ISA_SSE;
#elif defined(__aarch64__)
    if (max_isa >= BARY_ISA_SSE)
        return BARY_ISA_NEON;
#endif
    (void)max_isa;
    return BARY_ISA_PORTABLE;
}

bary_isa bary_get_default_isa(void) {
    const char *name = getenv("BARY_ISA");
    for (bary_isa max_isa = BARY_ISA_PORTABLE; name && max_isa < BARY_ISA_AVX512; max_isa++)
        if (strcasecmp(name, bary_isa_name(max_isa)) == 0)
            return bary_select_isa(max_isa);
    return bary_select_isa(BARY_ISA_AVX512);
}

#if defined(BARY_NO_THREADS)

static long count_usable_cores(void) {
    return 1;
}

#elif defined(__linux__)

enum { PATH_SIZE = 1024 };

/* Returns integer `field_index` of the first line of directory/name, or 0 if there is none. */
static long read_integer_field(const char *directory, const char *name, int field_index) {
    char text[PATH_SIZE + 32];
    (void)snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    long value = 0;
    char *cursor = fgets(text, sizeof text, file);
    for (int i = 0; cursor && i <= field_index; i++)
        value = strtol(cursor, &cursor, 10);
    (void)fclose(file);
    return value;
}

static long clamp_to_quota(long core_count, long quota, long period) {
    long max_core_count = quota > 0 && period > 0 ? (quota - 1) / period + 1 : core_count;
    return max_core_count < core_count ? max_core_count : core_count;
}

/* Whether a comma-separated list of controllers or mount options contains "cpu". */
static bool has_cpu_controller(const char *names) {
    char delimited[PATH_SIZE + 2];
    (void)snprintf(delimited, sizeof delimited, ",%s,", names);
    return strstr(delimited, ",cpu,") != NULL;
}

/* The process's control group in one hierarchy, and where that hierarchy is mounted. */
typedef struct cgroup {
    char path[PATH_SIZE / 4], mount_root[PATH_SIZE / 4], mount_point[PATH_SIZE / 4];
} cgroup;

enum { CGROUP_V1, CGROUP_V2 };

/* Lines are "ID:CONTROLLERS:PATH", and version 2 has no controllers. */
static void parse_cgroup_line(const char *line, cgroup groups[2]) {
    char controllers[PATH_SIZE / 4], path[PATH_SIZE / 4];
    if (sscanf(line, "0::%255[^\n]", path) == 1)
        memcpy(groups[CGROUP_V2].path, path, sizeof path);
    else if (sscanf(line, "%*[0-9]:%255[^:]:%255[^\n]", controllers, path) == 2 &&
             has_cpu_controller(controllers))
        memcpy(groups[CGROUP_V1].path, path, sizeof path);
}

/* Returns the part of the group's path below `root`, or NULL if it is elsewhere. */
static const char *get_relative_path(const cgroup *group, const char *root) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    const char *suffix = group->path + length;
    return strncmp(group->path, root, length) == 0 && (*suffix == '/' || !*suffix) ? suffix : NULL;
}

/* Lines are "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS". A container mounts its
 * own group as the root. */
static void parse_mount_line(const char *line, cgroup groups[2]) {
    char root[PATH_SIZE / 4], mount_point[PATH_SIZE / 4], type[16], options[PATH_SIZE / 4];
    const char *separator = strstr(line, " - cgroup");
    if (!separator || sscanf(line, "%*s %*s %*s %255s %255s", root, mount_point) != 2 ||
        sscanf(separator, " - %15s %*s %255s", type, options) != 2)
        return;
    bool is_v2 = strcmp(type, "cgroup2") == 0;
    cgroup *group = &groups[is_v2 ? CGROUP_V2 : CGROUP_V1];
    if ((is_v2 || has_cpu_controller(options)) && get_relative_path(group, root)) {
        memcpy(group->mount_root, root, sizeof root);
        memcpy(group->mount_point, mount_point, sizeof mount_point);
    }
}

static void parse_lines(const char *path, void (*parse_line)(const char *, cgroup[2]),
                        cgroup groups[2]) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);)
        parse_line(line, groups);
    (void)fclose(file);
}

/* A quota on any ancestor group applies too. */
static long apply_quotas(long core_count, const cgroup *group, bool is_v2) {
    char directory[PATH_SIZE];
    const char *relative_path = get_relative_path(group, group->mount_root);
    (void)snprintf(directory, sizeof directory, "%s%s", group->mount_point,
                   relative_path ? relative_path : "");
    for (char *end = strchr(directory, '\0'); end;) {
        *end = '\0';
        core_count = clamp_to_quota(
            core_count, read_integer_field(directory, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0),
            read_integer_field(directory, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2));
        end = strrchr(directory + strlen(group->mount_point), '/');
    }
    return core_count;
}

static long count_usable_cores(void) {
    cpu_set_t affinity;
    long core_count = sched_getaffinity(0, sizeof affinity, &affinity) == 0
                          ? CPU_COUNT(&affinity)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    cgroup groups[2] = {
        [CGROUP_V1] = {"", "/", "/sys/fs/cgroup/cpu"}, [CGROUP_V2] = {"", "/", "/sys/fs/cgroup"}};
    parse_lines("/proc/self/cgroup", parse_cgroup_line, groups);
    parse_lines("/proc/self/mountinfo", parse_mount_line, groups);
    return apply_quotas(apply_quotas(core_count, &groups[CGROUP_V1], false), &groups[CGROUP_V2],
                        true);
}

#else

static long count_usable_cores(void) {
    return sysconf(_SC_NPROCESSORS_ONLN);
}

#endif

int bary_get_default_thread_count(void) {
    const char *variable = getenv("BARY_THREADS");
    long thread_count = variable ? strtol(variable, NULL, 10) : 0;
    if (thread_count < 1)
        thread_count = count_usable_cores();
    return thread_count > BARY_MAX_THREADS ? BARY_MAX_THREADS : max_int((int)thread_count, 1);
}
