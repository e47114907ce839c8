#include "passes/guards.h"

#include "base/integer.h"
#include "sym/parse.h"
#include "sym/print.h"

#include <inttypes.h>

/* The slot holds the symbol itself, or else an expression that is solved for it. */
typedef struct {
    uint32_t slot;
    SymbolId symbol;
    Expr expr;
} Binding;

typedef struct {
    Sym *sym;
    Expr holds;
    const char *kind;
    const Node *node;
} Guard;

struct Guards {
    const Analysis *analysis;
    const Slot *slots;
    uint32_t symbol_count;
    VEC(Binding) bindings;
    VEC(uint32_t) compared; /* Slots. */
    VEC(Guard) conditions;
    bool *is_bound;
    int64_t *values;
};

/* How many of its symbols have no value; `last` is one of them. */
static uint32_t count_unbound(const Guards *guards, const Sym *sym, Expr expr, SymbolId *last)
{
    Arena *scratch = &guards->analysis->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, expr, scratch, &ids);
    uint32_t count = 0;
    for (uint32_t i = 0; i < ids.count; i++) {
        if (!guards->is_bound[ids.items[i]]) {
            *last = ids.items[i];
            count++;
        }
    }
    arena_release(scratch, mark);
    return count;
}

static bool is_determined(const Guards *guards, const Sym *sym, Expr expr)
{
    SymbolId id;
    return expr != EXPR_UNKNOWN && !count_unbound(guards, sym, expr, &id);
}

Expr guards_determined(const Guards *guards, Expr expr)
{
    return is_determined(guards, guards->analysis->sym, expr) ? expr : EXPR_UNKNOWN;
}

static bool bind_slot(Guards *guards, uint32_t slot, Expr expr)
{
    const Sym *sym = guards->analysis->sym;
    SymbolId id = 0;
    if (expr == EXPR_UNKNOWN || count_unbound(guards, sym, expr, &id) != 1 ||
        sym_symbol(sym, id)->kind != SYMBOL_INPUT)
        return false;
    bool is_itself = expr == sym_symbol(sym, id)->expr;
    VEC_PUSH(guards->analysis->arena, &guards->bindings,
             (Binding){slot, id, is_itself ? EXPR_UNKNOWN : expr});
    return guards->is_bound[id] = true;
}

/* By name first: the analysis may have replaced a symbol that a condition still mentions. */
static void bind_symbols(Guards *guards, uint32_t count)
{
    const Analysis *analysis = guards->analysis;
    for (uint32_t i = 0; i < count; i++)
        if (guards->slots[i].name.size)
            bind_slot(guards, i, sym_find_symbol(analysis->sym, guards->slots[i].name));
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (uint32_t i = 0; i < count; i++)
            goes_on |= bind_slot(guards, i, guards->slots[i].expr);
    }
    for (uint32_t i = 0; i < count; i++) {
        const Slot *slot = &guards->slots[i];
        if (is_determined(guards, analysis->sym, slot->expr))
            VEC_PUSH(analysis->arena, &guards->compared, i);
        else if (slot->expr != EXPR_UNKNOWN &&
                 expr_has_kind(analysis->sym, slot->expr, SYMBOL_INPUT))
            fail(analysis->arena->context, ERROR_USAGE,
                 "%s: the arguments do not determine the symbols of `%s`, a size of \"%.*s\"",
                 analysis->model->path.data, expr_text(analysis->sym, slot->expr).data,
                 STR_ARG(slot->input));
    }
}

static void add_guard(Guards *guards, Guard guard)
{
    if (guard.holds != EXPR_TRUE && is_determined(guards, guard.sym, guard.holds))
        VEC_PUSH(guards->analysis->arena, &guards->conditions, guard);
}

static void add_conditions(Guards *guards, const ConditionVec *conditions, const char *kind)
{
    for (uint32_t i = 0; i < conditions->count; i++)
        add_guard(guards, (Guard){guards->analysis->sym, conditions->items[i].holds, kind,
                                  conditions->items[i].node});
}

/* The analysis takes its options as true, so they are stated over a copy of its symbols. */
static void add_options(Guards *guards, const InferOptions *options)
{
    if (!options->dim_count && !options->assumption_count)
        return;
    const Sym *sym = guards->analysis->sym;
    Sym *plain = sym_new(guards->analysis->arena);
    for (SymbolId id = 0; id < guards->symbol_count; id++)
        sym_add_symbol(plain, sym_symbol(sym, id)->kind, sym_symbol(sym, id)->name, INTERVAL_ANY);
    for (size_t i = 0; i < options->dim_count; i++) {
        Expr symbol = sym_find_symbol(plain, options->dims[i].name);
        Interval range = options->dims[i].range;
        Expr above = range.min > INT64_MIN ? expr_ge(plain, symbol, expr_const(plain, range.min))
                                           : EXPR_TRUE;
        Expr below = range.max < INT64_MAX ? expr_le(plain, symbol, expr_const(plain, range.max))
                                           : EXPR_TRUE;
        add_guard(guards, (Guard){plain, expr_and(plain, above, below), "the option", NULL});
    }
    for (size_t i = 0; i < options->assumption_count; i++)
        add_guard(guards, (Guard){plain, expr_parse(plain, options->assumptions[i], NULL, NULL),
                                  "the option", NULL});
}

Guards *guards_new(const Analysis *analysis, const InferOptions *options, const Slot *slots,
                   size_t count)
{
    Arena *arena = analysis->arena;
    Guards *guards = NEW(arena, Guards);
    *guards = (Guards){analysis, slots, .symbol_count = sym_symbol_count(analysis->sym)};
    guards->is_bound = NEW_ARRAY(arena, bool, guards->symbol_count);
    guards->values = NEW_ARRAY(arena, int64_t, guards->symbol_count);
    bind_symbols(guards, (uint32_t)count);
    add_options(guards, options);
    add_conditions(guards, &analysis->assumes, "the assumption");
    add_conditions(guards, &analysis->requires, "the requirement");
    return guards;
}

/* As if the expression were linear in the symbol. The comparison afterwards tells if that held. */
static int64_t solve(const Guards *guards, const Binding *binding, int64_t number)
{
    int64_t at[2];
    for (int i = 0; i < 2; i++) {
        guards->values[binding->symbol] = i;
        if (!expr_evaluate(guards->analysis->sym, binding->expr, guards->values, &at[i]))
            return 0;
    }
    int64_t slope;
    bool is_solvable = int_sub(at[1], at[0], &slope) && slope && int_sub(number, at[0], &number) &&
                       number != INT64_MIN;
    return is_solvable ? number / slope : 0;
}

static _Noreturn void fail_on_slot(const Guards *guards, const Slot *slot, int64_t number,
                                   Expr expected)
{
    const Analysis *analysis = guards->analysis;
    Context *context = analysis->arena->context;
    Str text = expr_text(analysis->sym, expected);
    error_begin(context, ERROR_CONFLICT);
    error_append(context, "%s: ", analysis->model->path.data);
    if (slot->axis >= 0)
        error_append(context, "axis %d of ", slot->axis);
    error_append(context, "\"%.*s\" is %" PRId64 ", which does not fit `%.*s`",
                 STR_ARG(slot->input), number, STR_ARG(text));
    fail_again(context);
}

static _Noreturn void fail_on_guard(const Guards *guards, const Guard *guard)
{
    const Model *model = guards->analysis->model;
    Context *context = model->arena->context;
    Str text = condition_text(guard->sym, guard->holds);
    if (guard->node)
        node_fail(model, guard->node, ERROR_CONFLICT, "the arguments break %s `%.*s`", guard->kind,
                  STR_ARG(text));
    fail(context, ERROR_CONFLICT, "%s: the arguments break %s `%.*s`", model->path.data,
         guard->kind, STR_ARG(text));
}

void guards_check(Guards *guards, const int64_t *numbers)
{
    const Sym *sym = guards->analysis->sym;
    for (uint32_t i = 0; i < guards->bindings.count; i++) {
        const Binding *binding = &guards->bindings.items[i];
        int64_t number = numbers[binding->slot];
        int64_t value = binding->expr != EXPR_UNKNOWN ? solve(guards, binding, number) : number;
        guards->values[binding->symbol] = value;
    }
    int64_t value;
    for (uint32_t i = 0; i < guards->conditions.count; i++) {
        const Guard *guard = &guards->conditions.items[i];
        if (!expr_evaluate(guard->sym, guard->holds, guards->values, &value) || !value)
            fail_on_guard(guards, guard);
    }
    for (uint32_t i = 0; i < guards->compared.count; i++) {
        uint32_t index = guards->compared.items[i];
        const Slot *slot = &guards->slots[index];
        if (!expr_evaluate(sym, slot->expr, guards->values, &value) || value != numbers[index])
            fail_on_slot(guards, slot, numbers[index], slot->expr);
    }
    for (uint32_t i = 0; i < guards->bindings.count; i++) {
        const Binding *binding = &guards->bindings.items[i];
        const Symbol *symbol = sym_symbol(sym, binding->symbol);
        value = guards->values[binding->symbol];
        if (value < symbol->range.min || value > symbol->range.max)
            fail_on_slot(guards, &guards->slots[binding->slot], numbers[binding->slot],
                         binding->expr != EXPR_UNKNOWN ? binding->expr : symbol->expr);
    }
}

int64_t guards_size(const Guards *guards, Expr size)
{
    int64_t value;
    return size != EXPR_UNKNOWN &&
                   expr_evaluate(guards->analysis->sym, size, guards->values, &value)
               ? value
               : -1;
}
