#include "progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double seconds_between_updates = 0.1;

/* Guarded by lock_bar(). */
static struct {
    size_t completed, total; /* a total of 0 shows nothing */
    double start_time, draw_time;
    bool is_visible;
} bar;
static pthread_mutex_t bar_mutex = PTHREAD_MUTEX_INITIALIZER;

/* The lock on stderr keeps the bar out of other threads' messages. It would guard `bar` too, but
 * ThreadSanitizer does not intercept it. */
static void lock_bar(void) {
    flockfile(stderr);
    pthread_mutex_lock(&bar_mutex);
}

static void unlock_bar(void) {
    pthread_mutex_unlock(&bar_mutex);
    funlockfile(stderr);
}

static double get_time_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void draw_bar(void) {
    double fraction = (double)bar.completed / (double)bar.total;
    char cells[BAR_WIDTH + 1] = "", remaining[48] = "";
    memset(cells, '#', (size_t)(fraction * BAR_WIDTH));
    bar.draw_time = get_time_seconds();
    long seconds =
        bar.completed ? (long)((bar.draw_time - bar.start_time) * (1 - fraction) / fraction) : 0;
    if (seconds)
        snprintf(remaining, sizeof remaining, ", %ld:%02ld remaining", seconds / 60, seconds % 60);
    fprintf(stderr, "\r[%-*s] %zu/%zu views%s\033[K", BAR_WIDTH, cells, bar.completed, bar.total,
            remaining);
    bar.is_visible = true;
}

void bary_cli_start_progress(size_t view_count) {
    const char *terminal = getenv("TERM");
    bool is_enabled =
        view_count > 1 && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.completed = 0;
    bar.total = is_enabled ? view_count : 0;
    bar.start_time = get_time_seconds();
    bary_cli_advance_progress(0);
}

void bary_cli_advance_progress(size_t view_count) {
    lock_bar();
    bar.completed += view_count;
    if (bar.total &&
        (!bar.is_visible || get_time_seconds() - bar.draw_time >= seconds_between_updates))
        draw_bar();
    unlock_bar();
}

void bary_cli_clear_progress(void) {
    lock_bar();
    if (bar.is_visible)
        fputs("\r\033[K", stderr);
    bar.is_visible = false;
    unlock_bar();
}
