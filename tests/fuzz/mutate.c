/* Mutations that keep a message's lengths and a text's tokens whole, since random bytes seldom get
 * past a parser. A share of them are random bytes all the same. */
#include "base/hash.h"
#include "case.h"

size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

enum { DEEPEST = 40, PLACES = 509, PER_PLACE = 256, LONGEST_MEMORY = 240 };

/* Fields and tokens of earlier cases, by the kind of place where they stood. */
static struct {
    unsigned count;
    struct {
        char data[LONGEST_MEMORY];
        size_t size;
    } pieces[PER_PLACE];
} memories[PLACES];

typedef struct {
    Arena *arena;
    uint64_t random;
} Mutator;

static size_t below(Mutator *mutator, size_t count)
{
    mutator->random = hash_mix(mutator->random, 1);
    return (size_t)(mutator->random >> 8) % count;
}

static int64_t awkward_number(Mutator *mutator)
{
    static const int64_t edges[] = {64,        65,        128,       129,           1 << 16,
                                    INT32_MAX, INT32_MIN, INT64_MAX, INT64_MAX / 2, INT64_MIN};
    return below(mutator, 3) ? (int64_t)below(mutator, 14) - 4
                             : edges[below(mutator, COUNT_OF(edges))];
}

/* Remembers a piece, and gives some other that stood in such a place. */
static Str exchange(Mutator *mutator, uint64_t place, Str piece)
{
    __typeof__(*memories) *memory = &memories[place % PLACES];
    if (piece.size && piece.size <= LONGEST_MEMORY) {
        size_t slot = memory->count < PER_PLACE ? memory->count++ : below(mutator, PER_PLACE);
        memcpy(memory->pieces[slot].data, piece.data, piece.size);
        memory->pieces[slot].size = piece.size;
    }
    if (!memory->count)
        return piece;
    size_t slot = below(mutator, memory->count);
    return (Str){memory->pieces[slot].data, memory->pieces[slot].size};
}

static Str spliced(Mutator *mutator, Str whole, Str part, Str replacement)
{
    size_t start = (size_t)(part.data - whole.data);
    Text text = {.arena = mutator->arena};
    text_str(&text, str_slice(whole, 0, start));
    text_str(&text, replacement);
    text_str(&text, str_slice(whole, start + part.size, whole.size));
    return text_view(&text);
}

/* Drops the part, repeats it, or puts another piece before it or in its place. */
static Str rearranged(Mutator *mutator, Str whole, Str part, uint64_t place)
{
    Str other = exchange(mutator, place, part);
    switch (below(mutator, 8)) {
    case 0:
        return spliced(mutator, whole, part, STR(""));
    case 1:
        return spliced(mutator, whole, str_slice(part, 0, 0), part);
    case 2:
    case 3:
        return spliced(mutator, whole, str_slice(part, 0, 0), other);
    default:
        return spliced(mutator, whole, part, other);
    }
}

static Str mutate_bytes(Mutator *mutator, Str bytes)
{
    if (bytes.size && bytes.size % sizeof(int64_t) == 0 && below(mutator, 2)) {
        int64_t number = awkward_number(mutator); /* Perhaps a tensor's raw data. */
        size_t at = below(mutator, bytes.size / sizeof number) * sizeof number;
        return spliced(mutator, bytes, str_slice(bytes, at, at + sizeof number),
                       (Str){(const char *)&number, sizeof number});
    }
    Text text = {.arena = mutator->arena};
    text_reserve(&text, bytes.size + LONGEST_MEMORY);
    text_str(&text, bytes);
    return (Str){text.data, LLVMFuzzerMutate(text.data, text.size, text.size + LONGEST_MEMORY)};
}

static bool is_inside_line(char c)
{
    return c != '\n';
}

static bool is_inside_item(char c)
{
    return !strchr(",()[]{}\n", c);
}

/* The run of such characters at a random place, or else the one character there. */
static Str some_run(Mutator *mutator, Str text, bool (*belongs)(char))
{
    size_t start = below(mutator, text.size);
    size_t end = start + 1;
    if (!belongs(text.data[start]))
        return str_slice(text, start, end);
    while (start && belongs(text.data[start - 1]))
        start--;
    while (end < text.size && belongs(text.data[end]))
        end++;
    return str_slice(text, start, end);
}

static Str mutate_text(Mutator *mutator, Str text, uint64_t place)
{
    size_t choice = below(mutator, 10);
    if (choice == 0)
        return mutate_bytes(mutator, text);
    if (choice < 3) {
        Str line = some_run(mutator, text, is_inside_line);
        line.size += line.data + line.size < text.data + text.size;
        return rearranged(mutator, text, line, hash_mix(place, '\n'));
    }
    Str token = some_run(mutator, text, choice < 5 ? is_inside_item : char_is_word);
    if (char_is_digit(token.data[0]))
        return spliced(mutator, text, token,
                       arena_format(mutator->arena, "%lld", (long long)awkward_number(mutator)));
    if (choice == 9)
        return spliced(mutator, text, token, some_run(mutator, text, char_is_word));
    char before = token.data == text.data ? '\0' : token.data[-1];
    return rearranged(mutator, text, token, hash_mix(hash_mix(place, choice < 5), (uint8_t)before));
}

static bool is_text(Str bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if ((uint8_t)bytes.data[i] < ' ' && !char_is_space(bytes.data[i]))
            return false;
    return bytes.size > 0;
}

typedef struct {
    Mutator *mutator;
    Str message;
    unsigned focus;
    ProtoField chosen;
} Choice;

/* A long field is likelier, since it holds more that can change. */
static void choose_field(void *argument)
{
    Choice *choice = argument;
    ProtoFile file = {choice->mutator->arena->context, STR(""), choice->message, "", 0};
    ProtoField field;
    size_t total = 0;
    for (ProtoCursor cursor = proto_cursor(&file, file.bytes); proto_next(&cursor, &field);) {
        size_t weight = choice->focus >> TAG_NUMBER(field.tag) % 32 & 1 ? field.whole.size + 4 : 0;
        total += weight;
        if (weight && below(choice->mutator, total) < weight)
            choice->chosen = field;
    }
}

static Str mutate_message(Mutator *mutator, Str message, uint32_t number, unsigned focus, int depth)
{
    if (depth && is_text(message))
        return mutate_text(mutator, message, number);
    Choice choice = {mutator, message, focus, {0}};
    bool is_opaque = attempt(mutator->arena->context, choose_field, &choice) || !choice.chosen.tag;
    if (is_opaque || depth > DEEPEST || (depth && !below(mutator, 40)))
        return mutate_bytes(mutator, message);

    ProtoField field = choice.chosen;
    if (!below(mutator, field.whole.size > LONGEST_MEMORY ? 30 : 4))
        return rearranged(mutator, message, field.whole, hash_mix(number, field.tag));
    uint32_t own = TAG_NUMBER(field.tag);
    Text changed = {.arena = mutator->arena};
    if (TAG_WIRE(field.tag) == WIRE_BYTES)
        proto_put_bytes(&changed, own, mutate_message(mutator, field.bytes, own, ~0U, depth + 1));
    else if (TAG_WIRE(field.tag) == WIRE_FIXED32)
        proto_put_float(&changed, own,
                        (double)awkward_number(mutator) / (double)(1 + below(mutator, 4)));
    else
        proto_put_varint(&changed, own, (uint64_t)awkward_number(mutator));
    return spliced(mutator, message, field.whole, text_view(&changed));
}

Str case_mutate(Arena *arena, Str bytes, unsigned focus, unsigned seed)
{
    Mutator mutator = {arena, seed};
    return mutate_message(&mutator, bytes, 0, focus, 0);
}
