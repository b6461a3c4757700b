/* The default thread count on mock systems: this file's fopen() and sched_getaffinity() override
 * the C library's. */
#include "support/testing.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct mock_system {
    int expected_thread_count, core_count;
    const char *files[6][2]; /* names and contents */
} mock_system;

static const mock_system *current_system = &(mock_system){.core_count = 1};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode) {
    (void)mode;
    for (size_t i = 0; i < COUNT_OF(current_system->files); i++) {
        const char *const *file = current_system->files[i];
        if (file[0] && strcmp(file[0], path) == 0)
            return fmemopen((void *)file[1], strlen(file[1]), "r");
    }
    return NULL;
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
    (void)process;
    CPU_ZERO_S(size, set);
    for (int core = 0; core < current_system->core_count; core++)
        CPU_SET_S(2 * core, size, set);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#define CGROUP_FILE "/proc/self/cgroup"
#define ROOT "/sys/fs/cgroup/"
#define MOUNTINFO_FILE "/proc/self/mountinfo"
#define V1_QUOTA(directory, quota)                                                                 \
    {directory "/cpu.cfs_quota_us", quota}, {                                                      \
        directory "/cpu.cfs_period_us", "100000\n"                                                 \
    }

static const mock_system mock_systems[] = {
    {7, 7, {{NULL}}},
    {7, 7, {{ROOT "cpu.max", "max 100000\n"}}},
    {3, 7, {{CGROUP_FILE, "0::/\n"}, {ROOT "cpu.max", "250000 100000\n"}}},
    {1, 7, {{CGROUP_FILE, "0::/\n"}, {ROOT "cpu.max", "10000 100000\n"}}},
    {5, 5, {{CGROUP_FILE, "0::/\n"}, {ROOT "cpu.max", "800000 100000\n"}}},
    {2,
     7,
     {{CGROUP_FILE, "1:net_cls:/\n0::/pod/job\n"},
      {ROOT "pod/job/cpu.max", "400000 100000\n"},
      {ROOT "pod/cpu.max", "100000 50000\n"}}},
    {4, 7, {{ROOT "cpu/cpu.cfs_quota_us", "400000\n"}, {ROOT "cpu/cpu.cfs_period_us", "100000\n"}}},
    {7, 7, {{ROOT "cpu/cpu.cfs_quota_us", "-1\n"}, {ROOT "cpu/cpu.cfs_period_us", "100000\n"}}},
    /* A nested version 1 group, whose parent has the lower quota. */
    {2,
     7,
     {{CGROUP_FILE, "5:cpuset:/other\n4:cpu,cpuacct:/pod/job\n3:cpuacct:/\n0::/\n"},
      V1_QUOTA(ROOT "cpu/pod/job", "400000\n"),
      V1_QUOTA(ROOT "cpu/pod", "150000\n")}},
    /* A container, whose own group is the root of the mount. */
    {3,
     7,
     {{CGROUP_FILE, "4:cpuacct,cpu:/docker/id/job\n"},
      {MOUNTINFO_FILE,
       "30 20 0:26 /docker/id /sys/fs/cgroup/cpu,cpuacct ro shared:9 - cgroup cgroup "
       "rw,cpuacct,cpu\n"
       "31 20 0:27 /docker/id /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
       "32 20 0:26 /docker/i /mnt/other ro - cgroup cgroup rw,cpuacct,cpu\n"},
      V1_QUOTA(ROOT "cpu,cpuacct/job", "300000\n"),
      V1_QUOTA(ROOT "cpu,cpuacct", "-1\n")}},
    {2,
     7,
     {{CGROUP_FILE, "0::/pod/job/step\n"},
      {MOUNTINFO_FILE, "30 20 0:26 /pod /sys/fs/cgroup/unified rw - cgroup2 none rw\n"},
      {ROOT "unified/job/cpu.max", "200000 100000\n"}}},
};

static void default_thread_count_respects_affinity_and_quota(void **state) {
    (void)state;
    unsetenv("BARY_THREADS");
    for (size_t i = 0; i < COUNT_OF(mock_systems); i++) {
        current_system = &mock_systems[i];
        bary_context *new_context = bary_context_create();
        assert_int_equal(bary_get_threads(new_context), current_system->expected_thread_count);
        bary_context_destroy(new_context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_thread_count_respects_affinity_and_quota)};
    return RUN_TESTS(tests);
}
