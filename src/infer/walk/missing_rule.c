/* The outputs of an operator that has no rule: what the file declares for them. */
#include "infer/walk/walk.h"

#include "infer/element/doubt.h"
#include "infer/rule/work.h"
#include "infer/value/declared.h"
#include "sym/parse.h"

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
    walk->analysis->trusts_declarations =
        !walk->options->avoids_assumptions || walk->options->trusts_as_loader;
    return walk->analysis->trusts_declarations;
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
