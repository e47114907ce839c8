#include "base/base_fixture.h"
#include "base/protobuf.h"

static ProtoFile file_of(Fixture *fixture, Str bytes)
{
    return (ProtoFile){&fixture->context, STR("f.pb"), bytes, .kind = "a test message"};
}

static void read_all(void *file)
{
    proto_find(file, ((ProtoFile *)file)->bytes, TAG_VARINT(1));
}

static void test_damaged_fields_are_refused(void **state)
{
    const Str damaged[] = {
        STR("\x08"),                                             /* No value. */
        STR("\x08\x80"),                                         /* Half a varint. */
        STR("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), /* Eleven bytes. */
        STR("\x0a\x05xy"),                                       /* Too long. */
        STR("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
        STR("\x0d\x01\x02"), /* Half a float. */
        STR("\x00\x00"),     /* Field 0. */
        STR("\x0f"),         /* Wire type 7. */
        STR("\x0b\x0b\x0c"), /* An open group. */
        STR("\x0c"),         /* The end of none. */
    };
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        ProtoFile file = file_of(fixture, damaged[i]);
        assert_int_equal(attempt(&fixture->context, read_all, &file), ERROR_MALFORMED);
        assert_non_null(strstr(fixture->context.message, "f.pb: truncated"));
    }
}

static void test_groups_are_skipped(void **state)
{
    ProtoFile file = file_of(*state, STR("\x08\x07\x13\x08\x01\x1b\x12\x01z\x1c\x14"));
    assert_int_equal(proto_find(&file, file.bytes, TAG_VARINT(1)).value, 7);
}

static void test_numbers_are_packed_or_not(void **state)
{
    Fixture *fixture = *state;
    Text text = {.arena = &fixture->arena};
    proto_put_varint(&text, 1, (uint64_t)-2);
    proto_put_float(&text, 2, 0.5);
    proto_put_bytes(&text, 1, STR("\x03\xac\x02"));
    proto_put_bytes(&text, 2, STR("\0\0\x80\xbf"));
    ProtoFile file = file_of(fixture, text_view(&text));
    uint32_t count;
    const int64_t *ints = proto_ints(&fixture->arena, &file, file.bytes, 1, &count);
    assert_int_equal(count, 3);
    assert_memory_equal(ints, ((int64_t[]){-2, 3, 300}), 3 * sizeof *ints);
    const double *floats = proto_floats(&fixture->arena, &file, file.bytes, 2, &count);
    assert_int_equal(count, 2);
    assert_true(floats[0] == 0.5 && floats[1] == -1);
}

static void test_both_writers_agree(void **state)
{
    Fixture *fixture = *state;
    static const char zeros[20000];
    for (size_t size = 0; size < sizeof zeros; size += 1 + size / 100) {
        Text text = {.arena = &fixture->arena};
        size_t begun = proto_begin(&text, 20);
        proto_put_bytes(&text, 1, (Str){zeros, size});
        proto_end(&text, begun);

        ProtoWriter writer = {.text.arena = &fixture->arena};
        ProtoOpened opened = proto_open(&writer, 20);
        proto_borrow_field(&writer, 1, (Str){zeros, size}, (Str){0});
        proto_close(&writer, opened);
        Rope rope = proto_finish(&writer);
        char *bytes = arena_alloc(&fixture->arena, rope.size);
        rope_flatten(&rope, bytes);
        assert_true(str_equal((Str){bytes, rope.size}, text_view(&text)));

        ProtoFile file = file_of(fixture, text_view(&text));
        Str inner = proto_find(&file, file.bytes, TAG_BYTES(20)).bytes;
        assert_int_equal(proto_find(&file, inner, TAG_BYTES(1)).bytes.size, size);
    }
}

static void test_a_message_may_pass_4_gigabytes(void **state)
{
    Fixture *fixture = *state;
    static const char megabyte[1 << 20];
    ProtoWriter writer = {.text.arena = &fixture->arena};
    ProtoOpened opened = proto_open(&writer, 1);
    for (int i = 0; i < 5 << 10; i++)
        proto_borrow(&writer, (Str){megabyte, sizeof megabyte});
    proto_close(&writer, opened);
    assert_true(str_equal(proto_finish(&writer).pieces.items[0], STR("\x0a\x80\x80\x80\x80\x14")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_damaged_fields_are_refused),     FIXTURE_TEST(test_groups_are_skipped),
        FIXTURE_TEST(test_numbers_are_packed_or_not),      FIXTURE_TEST(test_both_writers_agree),
        FIXTURE_TEST(test_a_message_may_pass_4_gigabytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
