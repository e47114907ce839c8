/* A context whose allocator counts its blocks and can be told to fail. */
#ifndef SHAPEC_TESTS_BASE_FIXTURE_H
#define SHAPEC_TESTS_BASE_FIXTURE_H

#include "base/context.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>
#undef fail /* cmocka's macro would hide the function. */

typedef struct {
    Context context;
    Arena arena;
    size_t live_blocks;
    size_t allowed; /* Allocations until one fails. */
} Fixture;

static inline void *counting_allocator(void *user, void *block, size_t size)
{
    Fixture *fixture = user;
    if (!size) {
        fixture->live_blocks--;
        free(block);
        return NULL;
    }
    if (!fixture->allowed)
        return NULL;
    fixture->allowed--;
    fixture->live_blocks += !block;
    return realloc(block, size);
}

static inline int fixture_start(void **state)
{
    Fixture *fixture = *state = test_calloc(1, sizeof *fixture);
    fixture->allowed = SIZE_MAX;
    context_init(&fixture->context, counting_allocator, fixture);
    arena_init(&fixture->arena, &fixture->context);
    return 0;
}

/* Fails the test if a block has leaked. */
static inline int fixture_stop(void **state)
{
    Fixture *fixture = *state;
    arena_free(&fixture->arena);
    context_destroy(&fixture->context);
    size_t leaked = fixture->live_blocks;
    test_free(fixture);
    return leaked ? -1 : 0;
}

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_start, fixture_stop)

#endif
