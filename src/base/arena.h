/* Scratch memory that a context retains between calls, since page faults cost more than most of the
 * work done in the pages. A job gets a mark, allocates, and then releases to the mark. */
#ifndef BARY_BASE_ARENA_H
#define BARY_BASE_ARENA_H

#include <bary/context.h>

#include <stdatomic.h>

enum { CACHE_LINE = 64 };

/* Prefetches `bytes` bytes. `address` need not be valid. */
static inline void prefetch_bytes(const void *address, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        __builtin_prefetch((const char *)address + offset);
}

typedef struct arena_block arena_block;

typedef struct arena {
    arena_block *used_list; /* newest first */
    arena_block *free_list;
    atomic_bool locked;
} arena;

typedef const arena_block *arena_mark;

/* Like bary_allocate(), from the arena. Thread-safe, but too slow to call per element. */
void *bary_arena_allocate(arena *scratch, size_t count, size_t size);

static inline arena_mark arena_get_mark(const arena *scratch) {
    return scratch->used_list;
}

/* Moves every block that was allocated after `mark` to free_list. */
void bary_arena_release(arena *scratch, arena_mark mark);

void bary_arena_free(arena *scratch);

#endif
