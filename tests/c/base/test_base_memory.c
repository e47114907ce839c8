#include "base/base_fixture.h"
#include "base/strmap.h"
#include "base/text.h"

static void test_allocations_are_aligned_and_apart(void **state)
{
    Fixture *f = *state;
    enum { COUNT = 300, STEP = 17 };
    unsigned char *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = memset(arena_alloc(&f->arena, i * STEP), (int)(i % 251), i * STEP);
        assert_int_equal((uintptr_t)blocks[i] % ARENA_ALIGNMENT, 0);
    }
    for (size_t i = 1; i < COUNT; i++) {
        assert_int_equal(blocks[i][0], i % 251);
        assert_int_equal(blocks[i][i * STEP - 1], i % 251);
    }
}

static void test_release_frees_only_what_is_newer(void **state)
{
    Fixture *f = *state;
    Str kept = arena_str(&f->arena, STR("kept"));
    size_t before = f->live_blocks;
    ArenaMark mark = arena_mark(&f->arena);
    for (size_t size = 1; size < 3 * ARENA_LARGE; size += 100)
        arena_zeroed(&f->arena, size);
    arena_release(&f->arena, mark);
    assert_in_range(f->live_blocks, before, before + 1); /* One spare chunk may stay. */
    assert_string_equal(kept.data, "kept");
}

static void test_resizing_keeps_contents(void **state)
{
    Fixture *f = *state;
    static const size_t sizes[] = {6, 100, ARENA_LARGE, 1 << 20, ARENA_LARGE + 1, 6};
    char *data = arena_copy(&f->arena, "hello", sizes[0]);
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        arena_alloc(&f->arena, ARENA_LARGE); /* A neighbour, whose links must follow. */
        data = arena_resize(&f->arena, data, sizes[i - 1], sizes[i]);
        assert_string_equal(data, "hello");
    }
}

static void allocate_overflowing_array(void *arena)
{
    NEW_ARRAY(arena, uint64_t, SIZE_MAX / 4);
}

static void allocate_everything(void *arena)
{
    arena_alloc(arena, SIZE_MAX);
}

static void test_impossible_sizes_fail(void **state)
{
    Fixture *f = *state;
    assert_int_equal(attempt(&f->context, allocate_overflowing_array, &f->arena), ERROR_MEMORY);
    assert_int_equal(attempt(&f->context, allocate_everything, &f->arena), ERROR_MEMORY);
    assert_string_equal(f->context.message, "out of memory");
}

static void fill_map(void *context)
{
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, context, &cleanup);
    StrMap map = {0};
    for (uint32_t i = 0; i < 2000; i++)
        strmap_put(&arena, &map, arena_format(&arena, "key%u", i % 1500), i);
    assert_int_equal(map.entries.count, 1500);
    assert_int_equal(*strmap_find(&map, STR("key7")), 1507);
    assert_int_equal(*strmap_find(&map, STR("key1499")), 1499);
    assert_null(strmap_find(&map, STR("key1500")));
    assert_string_equal(map.entries.items[3].key.data, "key3");
    cleanup_pop(context);
}

static void test_each_allocation_may_fail(void **state)
{
    Fixture *f = *state;
    size_t failures = 0;
    for (f->allowed = 0; attempt(&f->context, fill_map, &f->context); f->allowed = ++failures) {
        assert_int_equal(f->context.error, ERROR_MEMORY);
        assert_int_equal(f->live_blocks, 0);
    }
    assert_true(failures > 5);
}

static void note_cleanup(void *log)
{
    text_char(log, 'c');
}

static void fail_inside(void *argument)
{
    Text *log = argument;
    Context *context = log->arena->context;
    Cleanup dismissed, pending;
    cleanup_push(context, &dismissed, note_cleanup, log);
    cleanup_dismiss(context);
    cleanup_push(context, &pending, note_cleanup, log);
    arena_alloc(&context->scratch, ARENA_LARGE);
    fail(context, ERROR_CONFLICT, "%d differs", 3);
}

static void add_place_and_fail_again(void *argument)
{
    Text *log = argument;
    Context *context = log->arena->context;
    Cleanup cleanup;
    cleanup_push(context, &cleanup, note_cleanup, log);
    assert_int_equal(attempt(context, fail_inside, log), ERROR_CONFLICT);
    text_char(log, '|');
    error_prepend(context, "node %s: ", "add");
    error_append(context, " from %d", 4);
    fail_again(context);
}

static void test_failure_unwinds_one_attempt_at_a_time(void **state)
{
    Fixture *f = *state;
    Text log = {.arena = &f->arena};
    assert_int_equal(attempt(&f->context, add_place_and_fail_again, &log), ERROR_CONFLICT);
    assert_string_equal(text_view(&log).data, "c|c");
    assert_string_equal(f->context.message, "node add: 3 differs from 4");
    assert_null(f->context.scratch.blocks);
}

static void test_long_messages_are_cut(void **state)
{
    Fixture *f = *state;
    error_begin(&f->context, ERROR_USAGE);
    error_append(&f->context, "%*s", 2 * ERROR_MESSAGE_SIZE, "");
    error_prepend(&f->context, "first");
    assert_int_equal(strlen(f->context.message), ERROR_MESSAGE_SIZE - 1);
    assert_memory_equal(f->context.message, "first ", 6);
}

static bool table_has(const Table *table, uint64_t hash, uint32_t wanted)
{
    uint32_t id;
    for (Probe probe = table_probe(table, hash); table_next(&probe, &id);)
        if (id == wanted)
            return true;
    return false;
}

/* Few hashes, on both sides of the table's end, so that runs are long and wrap around. */
static uint64_t crowded_hash(uint32_t id)
{
    return UINT32_MAX - 5ULL + id % 11;
}

static void test_table_agrees_with_a_plain_array(void **state)
{
    Fixture *f = *state;
    enum { IDS = 60 };
    Table table = {0};
    bool present[IDS] = {0};
    uint32_t random = 1;
    for (int step = 0; step < 2000; step++) {
        random = random * 1664525 + 1013904223;
        uint32_t id = (random >> 16) % IDS;
        if (present[id])
            table_remove(&table, crowded_hash(id), id);
        else
            table_insert(&f->arena, &table, crowded_hash(id), id);
        present[id] = !present[id];
        for (uint32_t other = 0; other < IDS; other++)
            assert_int_equal(table_has(&table, crowded_hash(other), other), present[other]);
    }
}

static void test_vector_may_push_its_own_item(void **state)
{
    Fixture *f = *state;
    VEC(int) numbers = {0};
    VEC_PUSH(&f->arena, &numbers, 0);
    while (numbers.count < 5000)
        VEC_PUSH(&f->arena, &numbers, VEC_LAST(&numbers) + 1);
    for (uint32_t i = 0; i < numbers.count; i++)
        assert_int_equal(numbers.items[i], i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_allocations_are_aligned_and_apart),
        FIXTURE_TEST(test_release_frees_only_what_is_newer),
        FIXTURE_TEST(test_resizing_keeps_contents),
        FIXTURE_TEST(test_impossible_sizes_fail),
        FIXTURE_TEST(test_each_allocation_may_fail),
        FIXTURE_TEST(test_failure_unwinds_one_attempt_at_a_time),
        FIXTURE_TEST(test_long_messages_are_cut),
        FIXTURE_TEST(test_table_agrees_with_a_plain_array),
        FIXTURE_TEST(test_vector_may_push_its_own_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
