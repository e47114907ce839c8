/* The protobuf wire format, read in place and written without copying what stays the same.
 *
 *     ProtoField field;
 *     for (ProtoCursor cursor = proto_cursor(file, message); proto_next(&cursor, &field);)
 *         if (field.tag == TAG_BYTES(3))
 *             name = field.bytes;
 */
#ifndef SHAPEC_BASE_PROTOBUF_H
#define SHAPEC_BASE_PROTOBUF_H

#include "base/output.h"

enum { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_GROUP, WIRE_GROUP_END, WIRE_FIXED32 };

/* A tag is a field's number and wire type. So a field of the wrong type is just an unknown one. */
#define TAG_VARINT(number) ((number) << 3 | WIRE_VARINT)
#define TAG_FIXED64(number) ((number) << 3 | WIRE_FIXED64)
#define TAG_BYTES(number) ((number) << 3 | WIRE_BYTES)
#define TAG_FIXED32(number) ((number) << 3 | WIRE_FIXED32)
#define TAG_NUMBER(tag) ((tag) >> 3)
#define TAG_WIRE(tag) ((tag) % 8)

typedef struct {
    Context *context;
    Str path;
    Str bytes;
    const char *kind; /* "an ONNX model" */
    int depth;
} ProtoFile;

typedef struct {
    const ProtoFile *file;
    const char *at, *end;
} ProtoCursor;

typedef struct {
    uint32_t tag;
    uint64_t value; /* Of a varint, or the bits of a fixed-width field. */
    Str bytes;      /* Of a string, a message or a packed list. */
    Str whole;      /* From its tag to its end. */
} ProtoField;

/* ERROR_MALFORMED, for the field that starts at `at`. */
_Noreturn void proto_fail(const ProtoFile *file, const char *at);
/* Around a message that may hold its own kind. Fails past LIMIT_NESTING; `what` is plural. */
void proto_descend(ProtoFile *file, const char *what);
void proto_ascend(ProtoFile *file);

static inline ProtoCursor proto_cursor(const ProtoFile *file, Str message)
{
    return (ProtoCursor){file, message.data,
                         message.size ? message.data + message.size : message.data};
}

typedef struct {
    uint64_t value;
    const char *end;
} ProtoVarint;

/* For proto_varint. It takes no cursor, so that the caller's can stay in registers. */
ProtoVarint proto_long_varint(const ProtoFile *file, const char *at, const char *end);

ALWAYS_INLINE uint64_t proto_varint(ProtoCursor *cursor)
{
    const signed char *start = (const signed char *)cursor->at;
    if (__builtin_expect(cursor->at != cursor->end && start[0] >= 0, 1)) {
        cursor->at++;
        return (uint64_t)start[0];
    }
    if (cursor->end - cursor->at >= 2 && start[1] >= 0) {
        cursor->at += 2;
        return (uint64_t)(start[0] & 0x7F) | (uint64_t)start[1] << 7;
    }
    ProtoVarint varint = proto_long_varint(cursor->file, cursor->at, cursor->end);
    cursor->at = varint.end;
    return varint.value;
}

/* For proto_next: the end of a fixed-width field or a group, and the value of such a field. */
const char *proto_skip(const ProtoFile *file, const char *at, const char *end, uint64_t tag);
uint64_t proto_fixed(const char *at, const char *end);

ALWAYS_INLINE bool proto_next(ProtoCursor *cursor, ProtoField *field)
{
    const char *start = cursor->at;
    if (start == cursor->end)
        return false;
    uint64_t tag = proto_varint(cursor);
    if (tag < TAG_VARINT(1) || tag > UINT32_MAX)
        proto_fail(cursor->file, start);
    *field = (ProtoField){.tag = (uint32_t)tag};
    if (TAG_WIRE(tag) == WIRE_BYTES) {
        uint64_t size = proto_varint(cursor);
        if (size > (uint64_t)(cursor->end - cursor->at))
            proto_fail(cursor->file, start);
        field->bytes = (Str){cursor->at, (size_t)size};
        cursor->at += size;
    } else if (TAG_WIRE(tag) == WIRE_VARINT) {
        field->value = proto_varint(cursor);
    } else {
        const char *payload = cursor->at;
        cursor->at = proto_skip(cursor->file, payload, cursor->end, tag);
        field->value = proto_fixed(payload, cursor->at);
    }
    field->whole = (Str){start, (size_t)(cursor->at - start)};
    return true;
}

enum { MOST_SHORT_NUMBER = 15 }; /* Up to here a tag is one byte. */

/* Takes the next field if it is a string or a message of this number, which is a short one. Writers
 * put fields in the order of their numbers, so a reader can try those that it expects. */
ALWAYS_INLINE bool proto_next_is(ProtoCursor *cursor, uint32_t number, ProtoField *field)
{
    const char *start = cursor->at;
    if (start == cursor->end || (unsigned char)*start != TAG_BYTES(number))
        return false;
    cursor->at++;
    uint64_t size = proto_varint(cursor);
    if (size > (uint64_t)(cursor->end - cursor->at))
        proto_fail(cursor->file, start);
    *field = (ProtoField){TAG_BYTES(number), .bytes = {cursor->at, (size_t)size}};
    cursor->at += size;
    field->whole = (Str){start, (size_t)(cursor->at - start)};
    return true;
}

/* The last field with this tag, as protobuf reads a single one. Zeroed if there is none. */
ProtoField proto_find(const ProtoFile *file, Str message, uint32_t tag);

/* A single field that holds a message. Protobuf merges its occurrences, so where there are several
 * the result is their concatenation, in `arena`. */
Str proto_find_merged(Arena *arena, const ProtoFile *file, Str message, uint32_t number);

/* The items of a repeated number, packed or not. `tag` is that of an unpacked item. */
typedef struct {
    ProtoCursor fields, packed;
    uint32_t tag;
} ProtoNumbers;

ProtoNumbers proto_numbers(const ProtoFile *file, Str message, uint32_t tag);
bool proto_next_number(ProtoNumbers *numbers, uint64_t *value);
/* All of them. Fails with ERROR_LIMIT if they cannot be counted in 32 bits. */
int64_t *proto_ints(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                    uint32_t *count);
double *proto_floats(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                     uint32_t *count);
Str *proto_strings(Arena *arena, const ProtoFile *file, Str message, uint32_t number,
                   uint32_t *count);
double proto_float(uint64_t bits); /* Of a FIXED32 field. */

/* Small messages are built in a Text. */

enum { LONGEST_VARINT = 10, LONGEST_HEADER = 2 * LONGEST_VARINT };

static inline char *proto_encode_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

static inline size_t proto_varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

/* A tag and the varint after it. Gives their size. */
static inline size_t proto_encode_header(char *out, uint32_t tag, uint64_t value)
{
    return (size_t)(proto_encode_varint(proto_encode_varint(out, tag), value) - out);
}

ALWAYS_INLINE void proto_put_header(Text *text, uint32_t tag, uint64_t value)
{
    if (text->capacity - text->size < LONGEST_HEADER)
        text_reserve(text, LONGEST_HEADER);
    text->size += proto_encode_header(text->data + text->size, tag, value);
}

static inline void proto_put_varint(Text *text, uint32_t number, uint64_t value)
{
    proto_put_header(text, TAG_VARINT(number), value);
}

/* The bytes must follow. */
ALWAYS_INLINE void proto_put_length(Text *text, uint32_t number, uint64_t size)
{
    proto_put_header(text, TAG_BYTES(number), size);
}

void proto_put_float(Text *text, uint32_t number, double value);
void proto_put_bytes(Text *text, uint32_t number, Str bytes);

/* These two go around the fields of a nested message. Its length has one byte until it ends. */
ALWAYS_INLINE size_t proto_begin(Text *text, uint32_t number)
{
    proto_put_length(text, number, 0);
    return text->size;
}

void proto_end_long(Text *text, size_t begun);

ALWAYS_INLINE void proto_end(Text *text, size_t begun)
{
    if (text->size - begun < 0x80)
        text->data[begun - 1] = (char)(text->size - begun);
    else
        proto_end_long(text, begun);
}

/* A large message: new fields go to `text`, between borrowed slices. */
typedef struct {
    Text text;
    Rope rope;
    uint32_t small_depth; /* Of the open messages that are built in `text` as a whole. */
} ProtoWriter;

typedef struct {
    uint32_t number, piece;
    size_t size;
} ProtoOpened;

void proto_borrow(ProtoWriter *writer, Str bytes);
/* A field that holds `bytes`. If `input` has that very field, the two stay one slice. */
void proto_borrow_field(ProtoWriter *writer, uint32_t number, Str bytes, Str input);
/* Counts bytes that the caller supplies later. Gives the empty piece that stands for them. Not
 * within a small message. */
uint32_t proto_leave_gap(ProtoWriter *writer, uint64_t size);
/* Makes room in `text` without moving what it holds. */
void proto_reserve(ProtoWriter *writer, size_t size);
/* Around a nested message that may borrow. */
ProtoOpened proto_open(ProtoWriter *writer, uint32_t number);
/* The same for one whose many short slices cost less to copy than to keep track of. */
ProtoOpened proto_open_small(ProtoWriter *writer, uint32_t number);
void proto_close(ProtoWriter *writer, ProtoOpened opened);
Rope proto_finish(ProtoWriter *writer);

#endif
