#include "infer/value/declared.h"

#include "base/limits.h"
#include "sym/parse.h"

#include <assert.h>

static bool is_word(Str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!char_is_word(text.data[i]))
            return false;
    return text.size > 0 && !char_is_digit(text.data[0]);
}

/* `batch-size` is a name, unless `batch` is one too. */
static bool is_hyphenated_name(const Sym *sym, Str text)
{
    for (;;) {
        size_t hyphen = str_find(text, '-');
        Str word = str_slice(text, 0, hyphen);
        if (!is_word(word) || sym_find_symbol(sym, word) != EXPR_UNKNOWN)
            return false;
        if (hyphen == text.size)
            return true;
        text = str_slice(text, hyphen + 1, text.size);
    }
}

bool is_placeholder(Str text)
{
    static const char *const words[] = {"none", "null", "dynamic", "unk", "unknown"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal_ignoring_case(str_trim(text), str_of(words[i])))
            return true;
    for (size_t i = 0; i < text.size; i++)
        if (char_is_word(text.data[i]) || (unsigned char)text.data[i] >= 0x80)
            return false;
    return true;
}

bool is_symbol_name(Sym *sym, Str text)
{
    if (is_placeholder(text))
        return false;
    return is_word(text) || is_hyphenated_name(sym, text) || !expr_is_parsable(sym, text);
}

typedef struct {
    Pool *pool;
    SizeReader reader;
    bool is_shared;
} Declaration;

static const Abstract *convert(Declaration declaration, const Type *type);

static const Abstract *convert_tensor(Declaration d, const Type *type)
{
    assert(type->rank <= LIMIT_RANK);
    Expr sizes[LIMIT_RANK];
    Abstract value = {.kind = ABSTRACT_TENSOR,
                      .dtype = type->dtype,
                      .requires_grad = type->requires_grad,
                      .device = type->device,
                      .shape = {d.reader.read ? type->rank : RANK_UNKNOWN, sizes}};
    for (int axis = 0; axis < value.shape.rank; axis++)
        sizes[axis] = d.reader.read(d.reader.user, &type->sizes[axis], axis, d.is_shared);
    return abstract_intern(d.pool, &value);
}

static const Abstract *convert_optional(Declaration d, const Type *type)
{
    Abstract none = {
        .kind = ABSTRACT_NONE, .is_optional = true, .member = convert(d, type->members)};
    Abstract present = *none.member;
    present.is_optional = true;
    Abstract choice = {.kind = ABSTRACT_CHOICE, .count = 2};
    choice.items =
        (const Abstract *[]){abstract_intern(d.pool, &present), abstract_intern(d.pool, &none)};
    return abstract_intern(d.pool, &choice);
}

static const Abstract *convert_tuple(Declaration d, const Type *type)
{
    const Abstract **items =
        NEW_ARRAY(&d.pool->arena->context->scratch, const Abstract *, type->member_count);
    for (uint32_t i = 0; i < type->member_count; i++)
        items[i] = convert(d, &type->members[i]);
    return abstract_tuple(d.pool, items, type->member_count);
}

static const Abstract *convert(Declaration d, const Type *type)
{
    Abstract value = {.dtype = type->dtype};
    Element element = ELEMENT_UNKNOWN;
    switch (type->kind) {
    case TYPE_TENSOR:
        return convert_tensor(d, type);
    case TYPE_SCALAR:
        if (d.reader.read && type->rank == 1 &&
            (type->dtype == DTYPE_INT64 || type->dtype == DTYPE_BOOL))
            element = d.reader.read(d.reader.user, type->sizes, -1, d.is_shared);
        return abstract_scalar(d.pool, type->dtype, element);
    case TYPE_STRING:
        return abstract_plain(d.pool, ABSTRACT_STRING);
    case TYPE_DEVICE:
        return abstract_plain(d.pool, ABSTRACT_DEVICE);
    case TYPE_NONE:
        return abstract_plain(d.pool, ABSTRACT_NONE);
    case TYPE_LIST:
    case TYPE_MAP:
        d.is_shared = false;
        value.kind = type->kind == TYPE_LIST ? ABSTRACT_LIST : ABSTRACT_MAP;
        value.member = type->member_count ? convert(d, type->members)
                                          : abstract_plain(d.pool, ABSTRACT_UNKNOWN);
        return abstract_intern(d.pool, &value);
    case TYPE_OPTIONAL:
        if (!type->member_count)
            break;
        return convert_optional(d, type);
    case TYPE_TUPLE:
        return convert_tuple(d, type);
    case TYPE_ANY:
        break;
    }
    return abstract_plain(d.pool, ABSTRACT_UNKNOWN);
}

const Abstract *abstract_of_declaration(Pool *pool, const Type *type, SizeReader reader)
{
    return type ? convert((Declaration){pool, reader, true}, type)
                : abstract_plain(pool, ABSTRACT_UNKNOWN);
}
