#include "base/protobuf.h"

#include "base/limits.h"

enum { FEW_NUMBERS = 8 };

void proto_fail(const ProtoFile *file, const char *at)
{
    /* A merged message is a copy, whose fields have no place in the file. */
    size_t offset = (uintptr_t)at - (uintptr_t)file->bytes.data;
    if (offset > file->bytes.size)
        fail(file->context, ERROR_MALFORMED, "%.*s: damaged or not %s: cannot decode a field",
             (int)file->path.size, file->path.data, file->kind);
    fail(file->context, ERROR_MALFORMED,
         "%.*s: truncated, damaged or not %s: cannot decode the field at byte %zu of %zu",
         (int)file->path.size, file->path.data, file->kind, offset, file->bytes.size);
}

void proto_descend(ProtoFile *file, const char *what)
{
    if (++file->depth > LIMIT_NESTING)
        fail(file->context, ERROR_LIMIT, "%.*s: %s are nested more than %d deep",
             (int)file->path.size, file->path.data, what, LIMIT_NESTING);
}

void proto_ascend(ProtoFile *file)
{
    file->depth--;
}

ProtoVarint proto_long_varint(const ProtoFile *file, const char *at, const char *end)
{
    ProtoVarint varint = {0, at};
    for (int shift = 0; shift < 64 && varint.end != end; shift += 7) {
        unsigned char byte = (unsigned char)*varint.end++;
        varint.value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return varint;
    }
    proto_fail(file, at);
}

const char *proto_skip(const ProtoFile *file, const char *at, const char *end, uint64_t tag)
{
    ProtoCursor cursor = {file, at, end};
    for (size_t groups = 0;; tag = proto_varint(&cursor)) {
        uint64_t size = 0;
        switch (TAG_WIRE(tag)) {
        case WIRE_VARINT:
            proto_varint(&cursor);
            break;
        case WIRE_FIXED64:
            size = sizeof(uint64_t);
            break;
        case WIRE_FIXED32:
            size = sizeof(uint32_t);
            break;
        case WIRE_BYTES:
            size = proto_varint(&cursor);
            break;
        case WIRE_GROUP:
            groups++;
            break;
        default:
            if (TAG_WIRE(tag) != WIRE_GROUP_END || !groups--)
                proto_fail(file, at);
        }
        if (size > (uint64_t)(end - cursor.at))
            proto_fail(file, at);
        cursor.at += size;
        if (!groups)
            return cursor.at;
    }
}

uint64_t proto_fixed(const char *at, const char *end)
{
    uint64_t value = 0;
    while (end != at)
        value = value << 8 | (unsigned char)*--end;
    return value;
}

ProtoField proto_find(const ProtoFile *file, Str message, uint32_t tag)
{
    ProtoField found = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, message); proto_next(&cursor, &field);)
        if (field.tag == tag)
            found = field;
    return found;
}

Str proto_find_merged(Arena *arena, const ProtoFile *file, Str message, uint32_t number)
{
    Str found = {0};
    Text merged = {.arena = arena};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, message); proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(number))
            continue;
        if (!found.size) {
            found = field.bytes;
            continue;
        }
        if (!merged.size)
            text_str(&merged, found);
        text_str(&merged, field.bytes);
        found = (Str){merged.data, merged.size};
    }
    return found;
}

ProtoNumbers proto_numbers(const ProtoFile *file, Str message, uint32_t tag)
{
    return (ProtoNumbers){proto_cursor(file, message), proto_cursor(file, (Str){0}), tag};
}

ALWAYS_INLINE bool next_number(ProtoNumbers *numbers, uint64_t *value)
{
    ProtoCursor *packed = &numbers->packed;
    while (packed->at == packed->end) {
        ProtoField field;
        if (!proto_next(&numbers->fields, &field))
            return false;
        if (field.tag == numbers->tag) {
            *value = field.value;
            return true;
        }
        if (field.tag == TAG_BYTES(TAG_NUMBER(numbers->tag)))
            *packed = proto_cursor(packed->file, field.bytes);
    }
    if (TAG_WIRE(numbers->tag) == WIRE_VARINT) {
        *value = proto_varint(packed);
    } else {
        const char *start = packed->at;
        packed->at = proto_skip(packed->file, start, packed->end, numbers->tag);
        *value = proto_fixed(start, packed->at);
    }
    return true;
}

bool proto_next_number(ProtoNumbers *numbers, uint64_t *value)
{
    return next_number(numbers, value);
}

static void count_item(const ProtoFile *file, uint32_t *count)
{
    if (++*count == UINT32_MAX)
        fail(file->context, ERROR_LIMIT, "%.*s: a list is too long", (int)file->path.size,
             file->path.data);
}

static uint32_t count_numbers(ProtoNumbers numbers)
{
    uint32_t count = 0;
    for (uint64_t value; proto_next_number(&numbers, &value);)
        count_item(numbers.fields.file, &count);
    return count;
}

int64_t *proto_ints(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                    uint32_t *count)
{
    /* Most lists are a few sizes, and are read only once. */
    int64_t few[FEW_NUMBERS];
    ProtoNumbers numbers = proto_numbers(file, message, TAG_VARINT(number));
    *count = 0;
    for (uint64_t value; next_number(&numbers, &value); count_item(file, count))
        few[*count % FEW_NUMBERS] = (int64_t)value;
    int64_t *items = arena_alloc(arena, arena_array_size(arena, *count, sizeof *items));
    if (*count <= FEW_NUMBERS) {
        for (uint32_t i = 0; i < *count; i++)
            items[i] = few[i];
        return items;
    }
    numbers = proto_numbers(file, message, TAG_VARINT(number));
    uint64_t value;
    for (uint32_t i = 0; i < *count && proto_next_number(&numbers, &value); i++)
        items[i] = (int64_t)value;
    return items;
}

double *proto_floats(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                     uint32_t *count)
{
    ProtoNumbers numbers = proto_numbers(file, message, TAG_FIXED32(number));
    *count = count_numbers(numbers);
    double *items = NEW_ARRAY(arena, double, *count);
    uint64_t bits;
    for (uint32_t i = 0; i < *count && proto_next_number(&numbers, &bits); i++)
        items[i] = proto_float(bits);
    return items;
}

Str *proto_strings(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                   uint32_t *count)
{
    VEC(Str) strings = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, message); proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(number))
            VEC_PUSH(arena, &strings, field.bytes);
    *count = strings.count;
    return strings.items;
}

double proto_float(uint64_t bits)
{
    uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

void proto_put_float(Text *text, uint32_t number, double value)
{
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    char field[LONGEST_HEADER];
    char *end = proto_encode_varint(field, TAG_FIXED32(number));
    for (int shift = 0; shift < 32; shift += 8)
        *end++ = (char)(bits >> shift);
    text_str(text, (Str){field, (size_t)(end - field)});
}

void proto_put_bytes(Text *text, uint32_t number, Str bytes)
{
    proto_put_length(text, number, bytes.size);
    text_str(text, bytes);
}

void proto_end_long(Text *text, size_t begun)
{
    size_t size = text->size - begun;
    size_t extra = proto_varint_size(size) - 1;
    text_reserve(text, extra);
    memmove(text->data + begun + extra, text->data + begun, size);
    text->size += extra;
    proto_encode_varint(text->data + begun - 1, size);
}

static void flush(ProtoWriter *writer)
{
    Text *text = &writer->text;
    if (text->size && !writer->small_depth) {
        if (text->size >= ARENA_LARGE)
            text->data = arena_resize(text->arena, text->data, text->capacity, text->size);
        rope_add(text->arena, &writer->rope, (Str){text->data, text->size});
        *text = (Text){.arena = text->arena};
    }
}

void proto_borrow(ProtoWriter *writer, Str bytes)
{
    flush(writer);
    if (writer->small_depth)
        text_str(&writer->text, bytes);
    else
        rope_add(writer->text.arena, &writer->rope, bytes);
}

void proto_borrow_field(ProtoWriter *writer, uint32_t number, Str bytes, Str input)
{
    char header[LONGEST_HEADER];
    size_t size = proto_encode_header(header, TAG_BYTES(number), bytes.size);
    uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)input.data;
    bool follows_header = offset >= size && offset < input.size;
    for (size_t i = 0; follows_header && i < size; i++)
        follows_header = input.data[offset - size + i] == header[i];
    if (follows_header)
        bytes = (Str){bytes.data - size, bytes.size + size};
    else
        text_str(&writer->text, (Str){header, size});
    proto_borrow(writer, bytes);
}

uint32_t proto_leave_gap(ProtoWriter *writer, uint64_t size)
{
    flush(writer);
    Arena *arena = writer->text.arena;
    if (size > SIZE_MAX - writer->rope.size)
        arena_fail(arena);
    /* It has an address of its own, so that the next piece is not joined to it. */
    VEC_PUSH(arena, &writer->rope.pieces, (Str){arena_alloc(arena, 1), 0});
    writer->rope.size += (size_t)size;
    return writer->rope.pieces.count - 1;
}

void proto_reserve(ProtoWriter *writer, size_t size)
{
    flush(writer);
    text_reserve(&writer->text, size);
}

ProtoOpened proto_open_small(ProtoWriter *writer, uint32_t number)
{
    writer->small_depth++;
    return (ProtoOpened){.size = proto_begin(&writer->text, number)};
}

ProtoOpened proto_open(ProtoWriter *writer, uint32_t number)
{
    if (writer->small_depth)
        return proto_open_small(writer, number);
    flush(writer);
    Arena *arena = writer->text.arena;
    VEC_PUSH(arena, &writer->rope.pieces, (Str){arena_alloc(arena, LONGEST_HEADER), 0});
    return (ProtoOpened){number, writer->rope.pieces.count - 1, writer->rope.size};
}

void proto_close(ProtoWriter *writer, ProtoOpened opened)
{
    if (writer->small_depth) {
        writer->small_depth--;
        proto_end(&writer->text, opened.size);
        return;
    }
    flush(writer);
    Str *header = &writer->rope.pieces.items[opened.piece];
    header->size = proto_encode_header((char *)header->data, TAG_BYTES(opened.number),
                                       writer->rope.size - opened.size);
    writer->rope.size += header->size;
}

Rope proto_finish(ProtoWriter *writer)
{
    flush(writer);
    return writer->rope;
}
