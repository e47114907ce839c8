#include "sym/form.h"

#include "base/hash.h"

static const Knowledge nothing_known = {.estimate = {{INT64_MIN, INT64_MAX}, {1, 0}}};

Sym *sym_new(Arena *arena)
{
    Sym *sym = NEW(arena, Sym);
    sym->arena = arena;
    sym->epoch = sym->last_epoch = EPOCH_WITHOUT_FACTS;
    Form *leaf = NEW(arena, Form);
    *leaf = (Form){.kind = FORM_CONSTANT, .weight = 1, .known = nothing_known};
    VEC_RESERVE(arena, &sym->forms, 64);
    VEC_PUSH(arena, &sym->forms, leaf);
    table_reserve(arena, &sym->form_index, 64);
    return sym;
}

Context *sym_context(const Sym *sym)
{
    return sym->arena->context;
}

static uint64_t key_hash(FormKey key)
{
    uint64_t hash = hash_mix(hash_mix(0, key.kind), (uint64_t)key.constant);
    for (size_t i = 0; i < key.count; i++) {
        hash = hash_mix(hash, key.operands[i]);
        if (key.coefficients)
            hash = hash_mix(hash, (uint64_t)key.coefficients[i]);
    }
    return hash;
}

static bool has_key(const Form *form, FormKey key)
{
    if (form->kind != key.kind || form->count != key.count || form->constant != key.constant)
        return false;
    for (size_t i = 0; i < key.count; i++)
        if (form->operands[i] != key.operands[i] ||
            (key.coefficients && form->coefficients[i] != key.coefficients[i]))
            return false;
    return true;
}

static uint8_t own_flags(FormKind kind)
{
    static const uint8_t flags[FORM_OR + 1] = {
        [FORM_PRODUCT] = HAS_PRODUCT,    [FORM_DIV] = HAS_DIV,    [FORM_QUOTIENT] = HAS_QUOTIENT,
        [FORM_REMAINDER] = HAS_QUOTIENT, [FORM_MIN] = HAS_CHOICE, [FORM_MAX] = HAS_CHOICE,
        [FORM_SELECT] = HAS_CHOICE,
    };
    return flags[kind];
}

/* The weight without the operands. */
static uint32_t own_weight(FormKey key)
{
    if (key.count == 0)
        return 1;
    uint32_t weight = (uint32_t)key.count - 1;
    if (key.constant != 0 || kind_is_comparison(key.kind))
        weight += 2;
    for (size_t i = 0; key.coefficients && i < key.count; i++)
        weight += key.coefficients[i] == 1 || key.coefficients[i] == -1 ? 0 : 2;
    return weight;
}

static Form summarize(const Sym *sym, FormKey key)
{
    Form form = {.kind = key.kind,
                 .count = (uint16_t)key.count,
                 .flags = own_flags(key.kind),
                 .weight = own_weight(key),
                 .constant = key.constant,
                 .known = nothing_known};
    for (size_t i = 0; i < key.count; i++) {
        const Form *operand = form_of(sym, key.operands[i]);
        form.flags |= operand->flags;
        form.weight += operand->weight;
        if (operand->depth >= form.depth)
            form.depth = (uint8_t)(operand->depth + 1);
        if (operand->symbol_end > form.symbol_end)
            form.symbol_end = operand->symbol_end;
    }
    return form;
}

Expr form_intern(Sym *sym, FormKey key)
{
    uint64_t hash = key_hash(key);
    uint32_t id;
    for (Probe probe = table_probe(&sym->form_index, hash); table_next(&probe, &id);)
        if (has_key(sym->forms.items[id], key))
            return 2 * id;

    Form form = summarize(sym, key);
    if (form.weight > FORM_MAX_WEIGHT || form.depth > FORM_MAX_DEPTH)
        return EXPR_UNKNOWN;
    form.operands = arena_copy(sym->arena, key.operands, key.count * sizeof(Expr));
    if (key.coefficients)
        form.coefficients = arena_copy(sym->arena, key.coefficients, key.count * sizeof(int64_t));
    Form *stored = arena_copy(sym->arena, &form, sizeof form);
    id = sym->forms.count;
    VEC_RESERVE(sym->arena, &sym->forms, id + 1);
    table_insert(sym->arena, &sym->form_index, hash, id);
    sym->forms.items[sym->forms.count++] = stored;
    return 2 * id;
}

Expr expr_const(Sym *sym, int64_t value)
{
    if (value >= INT32_MIN / 2 && value <= INT32_MAX / 2)
        return EXPR_SMALL(value);
    return form_intern(sym, (FormKey){.kind = FORM_CONSTANT, .constant = value});
}

bool expr_as_const(const Sym *sym, Expr expr, int64_t *value)
{
    if (expr_is_small(expr)) {
        *value = small_value(expr);
        return true;
    }
    if (expr == EXPR_UNKNOWN || kind_of(sym, expr) != FORM_CONSTANT)
        return false;
    *value = form_of(sym, expr)->constant;
    return true;
}

bool expr_as_symbol(const Sym *sym, Expr expr, SymbolId *id)
{
    const Form *form = form_of(sym, expr);
    if (form->kind != FORM_SYMBOL)
        return false;
    *id = (SymbolId)form->constant;
    return true;
}

bool expr_as_select(const Sym *sym, Expr expr, Expr *condition, Expr *then, Expr *otherwise)
{
    const Form *form = form_of(sym, expr);
    if (form->kind != FORM_SELECT)
        return false;
    *condition = form->operands[0];
    *then = form->operands[1];
    *otherwise = form->operands[2];
    return true;
}

bool expr_as_at_least_zero(Sym *sym, Expr condition, Expr *margin)
{
    const Form *form = form_of(sym, condition);
    if (form->kind != FORM_GE && form->kind != FORM_LE)
        return false;
    Expr excess = expr_sub(sym, form->operands[0], expr_const(sym, form->constant));
    *margin = form->kind == FORM_GE ? excess : expr_neg(sym, excess);
    return *margin != EXPR_UNKNOWN;
}

uint32_t expr_weight(const Sym *sym, Expr expr)
{
    return form_of(sym, expr)->weight;
}

bool expr_is_total(const Sym *sym, Expr expr)
{
    return !expr_has(sym, expr, HAS_QUOTIENT);
}

bool expr_has_kind(const Sym *sym, Expr expr, SymbolKind kind)
{
    return expr_has(sym, expr, 1U << kind);
}

bool expr_has_symbol_from(const Sym *sym, Expr expr, SymbolId first)
{
    return form_of(sym, expr)->symbol_end > first;
}

bool expr_contains(const Sym *sym, Expr expr, Expr part)
{
    if (expr <= part) /* Parts are older than the whole. */
        return expr == part;
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        if (expr_contains(sym, form->operands[i], part))
            return true;
    return false;
}

void expr_collect_symbols(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids)
{
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        expr_collect_symbols(sym, form->operands[i], arena, ids);
    if (form->kind != FORM_SYMBOL)
        return;
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == form->constant)
            return;
    VEC_PUSH(arena, ids, (SymbolId)form->constant);
}
