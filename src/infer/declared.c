#include "infer/declared.h"

#include "base/limits.h"
#include "infer/doubt.h"
#include "infer/walk.h"
#include "infer/work.h"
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

const Abstract *abstract_of_type(Rule *rule, const Type *type)
{
    return abstract_of_declaration(rule->pool, type, (SizeReader){0});
}

/* A new name is an opaque symbol. Only at the top level does it mean one size throughout a run. */
static Expr trusted_name(void *user, Str name)
{
    Rule *rule = user;
    Expr symbol = sym_find_symbol(rule->sym, name);
    SymbolId id;
    if (symbol != EXPR_UNKNOWN)
        return symbol;
    symbol = rule_new_symbol(rule, SYMBOL_OPAQUE, EXPR_ZERO, EXPR_UNKNOWN);
    if (!rule->walk->position.block_depth && expr_as_symbol(rule->sym, symbol, &id))
        sym_name_symbol(rule->sym, id, name);
    return symbol;
}

static Expr trusted_size(void *user, const DeclaredSize *size, int axis, bool is_shared)
{
    Rule *rule = user;
    if (axis < 0 || (size->size < 0 && !is_shared))
        return EXPR_UNKNOWN;
    if (size->size >= 0)
        return expr_const(rule->sym, size->size);
    if (is_symbol_name(rule->sym, size->text))
        return trusted_name(rule, size->text);
    if (is_placeholder(size->text) || !expr_is_parsable(rule->sym, size->text))
        return EXPR_UNKNOWN;
    Expr expr = expr_parse(rule->sym, size->text, trusted_name, rule);
    return expr && sym_range(rule->sym, expr).max >= 0 ? expr : EXPR_UNKNOWN;
}

bool walk_trusts_declarations(const Walk *walk)
{
    return !walk->options->avoids_assumptions || walk->options->trusts_as_loader;
}

bool walk_has_declared_shapes(const Walk *walk, const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++) {
        const Type *type = model_value(walk->analysis->model, node->outputs[i])->declared;
        bool has_shape = type && type->kind != TYPE_ANY &&
                         (type->kind != TYPE_TENSOR || type->rank != RANK_UNKNOWN);
        if (node->outputs[i] != NO_VALUE && !has_shape)
            return false;
    }
    return walk_trusts_declarations(walk);
}

/* As in `y_0 == batch and y_1 == 3`. A size that the declaration leaves open says nothing. */
static void assume_declared_shape(Rule *rule, const Value *output, Shape shape, SymbolId first_new)
{
    Walk *walk = rule->walk;
    Text statement = {.arena = walk->arena};
    for (int axis = 0; axis < shape.rank; axis++) {
        SymbolId id;
        Expr size = shape.sizes[axis];
        if (size == EXPR_UNKNOWN || (expr_as_symbol(rule->sym, size, &id) && id >= first_new))
            continue;
        Str name = arena_format(rule->scratch, "%.*s_%d", STR_ARG(output->name), axis);
        statement_add_equality(&statement, rule->sym, name, size);
    }
    if (!statement.size)
        statement_add_equality(&statement, rule->sym,
                               arena_format(rule->scratch, "%.*s_rank", STR_ARG(output->name)),
                               expr_const(rule->sym, shape.rank));
    Str reason =
        arena_format(walk->arena, "\"%.*s\" has its declared shape", STR_ARG(output->name));
    VEC_PUSH(walk->arena, &walk->assumptions,
             (Condition){EXPR_TRUE, rule->node, reason, text_view(&statement)});
}

void walk_trust_declarations(Rule *rule)
{
    rule_doubt(rule, "there is no rule for this operator");
    rule_count_work(rule, EXPR_UNKNOWN, EXPR_UNKNOWN);
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Value *output = model_value(rule->model, rule->node->outputs[i]);
        SymbolId first_new = sym_symbol_count(rule->sym);
        SizeReader reader = {walk_trusts_declarations(rule->walk) ? trusted_size : NULL, rule};
        const Abstract *value = abstract_of_declaration(rule->pool, output->declared, reader);
        rule_set_value(rule, i, value);
        if (value->kind == ABSTRACT_TENSOR && shape_has_rank(value->shape))
            assume_declared_shape(rule, output, value->shape, first_new);
    }
}
