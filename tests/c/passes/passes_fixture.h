/* A public context on the counting allocator, and checks of its statuses. */
#ifndef SHAPEC_TESTS_PASSES_FIXTURE_H
#define SHAPEC_TESTS_PASSES_FIXTURE_H

#include "base/base_fixture.h"

#include <shapec/shapec.h>

#define assert_ok(call) assert_int_equal(call, SHAPEC_OK)

static inline shapec_context *counted_context(void **state)
{
    shapec_context *context;
    assert_ok(shapec_context_new(counting_allocator, *state, &context));
    return context;
}

static inline void assert_error_has(const shapec_context *context, const char *words)
{
    if (!strstr(shapec_error(context), words))
        assert_string_equal(shapec_error(context), words);
}

#endif
