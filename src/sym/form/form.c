#include "sym/form/form.h"

#include "base/hash.h"

enum {
    FIRST_FORMS = 32,
    /* Enough for what one node of a graph works with. Each symbol adds one more. */
    MOST_MEMOS = 1000,
};

#define EIGHT_TIMES(...)                                                                           \
    __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__,     \
        __VA_ARGS__
const int64_t unit_coefficients[FORM_MAX_OPERANDS] = {EIGHT_TIMES(EIGHT_TIMES(1, 1))};

/* The handle of a new, uninitialized form. */
static Expr allocate_form(Sym *sym, size_t words)
{
    if (sym->next_word + words > (size_t)sym->pages.count * PAGE_WORDS) {
        if (sym->pages.count == UINT32_MAX / 2 / PAGE_WORDS)
            arena_fail(sym->arena);
        VEC_PUSH(sym->arena, &sym->pages, arena_alloc(sym->arena, PAGE_WORDS * sizeof(int64_t)));
        sym->next_word = (sym->pages.count - 1) * PAGE_WORDS;
    }
    Expr expr = 2 * sym->next_word;
    sym->next_word += (uint32_t)words;
    return expr;
}

Sym *sym_new(Arena *arena)
{
    Sym *sym = NEW(arena, Sym);
    sym->arena = arena;
    sym->epoch = sym->last_epoch = EPOCH_WITHOUT_FACTS;
    Expr leaf = allocate_form(sym, words_to_coefficients(0));
    *form_of(sym, leaf) = (Form){.kind = FORM_CONSTANT, .weight = 1};
    table_reserve(arena, &sym->form_index, FIRST_FORMS);
    VEC_RESERVE(arena, &sym->memos, FIRST_FORMS);
    VEC_PUSH(arena, &sym->memos, (Memo){0});
    VEC_PUSH(arena, &sym->layers, (Layer){.known.estimate = {INTERVAL_ANY, CONGRUENCE_ANY}});
    sym->fixed_layers = sym->next_memo = 1;
    return sym;
}

void sym_reserve(Sym *sym, size_t form_count)
{
    table_reserve(sym->arena, &sym->form_index, form_count);
    VEC_RESERVE(sym->arena, &sym->memos, form_count < MOST_MEMOS ? form_count : MOST_MEMOS);
}

/* When all memos are in use, this takes the oldest. */
Memo *memo_take(Sym *sym, Expr expr)
{
    uint32_t at = sym->memos.count;
    if (at < sym->memos.capacity) {
        sym->memos.count++;
    } else {
        at = sym->next_memo;
        sym->next_memo = (at + 1) % sym->memos.count;
    }
    form_of(sym, expr)->memo = at;
    Memo *memo = &sym->memos.items[at];
    memo->owner = expr;
    memo->estimated_in = memo->rewritten_in = memo->decided_in = 0;
    memo->proved_in = memo->refuted_in = 0;
    return memo;
}

Context *sym_context(const Sym *sym)
{
    return sym->arena->context;
}

void sym_limit_to_64_bits(Sym *sym)
{
    sym->has_64_bit_symbols = true;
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
    const int64_t *coefficients = coefficients_of(form);
    for (size_t i = 0; i < key.count; i++)
        if (form->operands[i] != key.operands[i] ||
            (key.coefficients && coefficients[i] != key.coefficients[i]))
            return false;
    return true;
}

static uint8_t own_flags(FormKind kind)
{
    static const uint8_t flags[FORM_OR + 1] = {
        [FORM_PRODUCT] = HAS_PRODUCT,    [FORM_DIV] = HAS_DIV,      [FORM_QUOTIENT] = HAS_QUOTIENT,
        [FORM_REMAINDER] = HAS_QUOTIENT, [FORM_MIN] = HAS_CHOICE,   [FORM_MAX] = HAS_CHOICE,
        [FORM_SELECT] = HAS_CHOICE,      [FORM_ROOT] = HAS_PRODUCT,
    };
    return flags[kind];
}

/* The weight without the operands. */
static uint32_t own_weight(FormKey key)
{
    if (key.count == 0)
        return 1;
    uint32_t weight = (uint32_t)key.count - (key.kind != FORM_ROOT);
    if (key.constant != 0 || kind_is_comparison(key.kind))
        weight += 2;
    for (size_t i = 0; key.coefficients && i < key.count; i++)
        weight += key.coefficients[i] == 1 || key.coefficients[i] == -1 ? 0 : 2;
    return weight;
}

/* Fills in all but the operands and coefficients. False if the form would be too large. */
static bool summarize(const Sym *sym, FormKey key, Form *form)
{
    *form = (Form){.kind = key.kind,
                   .count = (uint8_t)key.count,
                   .flags = own_flags(key.kind),
                   .constant = key.constant};
    uint32_t weight = own_weight(key);
    int64_t selects = key.kind == FORM_SELECT;
    for (size_t i = 0; i < key.count; i++) {
        const Form *operand = form_of(sym, key.operands[i]);
        weight += operand->weight;
        selects += operand->selects;
        form->flags |= operand->flags;
        form->has_coefficients |= key.coefficients && key.coefficients[i] != 1;
        if (operand->depth >= form->depth)
            form->depth = (uint8_t)(operand->depth + 1);
        if (operand->symbol_end > form->symbol_end)
            form->symbol_end = operand->symbol_end;
    }
    form->weight = (uint16_t)int_min(weight, UINT16_MAX);
    form->selects = (uint8_t)int_min(selects, FORM_MAX_SELECTS + 1);
    return (weight <= FORM_MAX_WEIGHT || key.may_be_heavy) && form->depth <= FORM_MAX_DEPTH;
}

static Expr add_form(Sym *sym, FormKey key, uint64_t hash)
{
    Form summary;
    if (!summarize(sym, key, &summary))
        return EXPR_UNKNOWN;
    if (sym->memos.capacity < MOST_MEMOS + sym->symbols.count)
        VEC_RESERVE(sym->arena, &sym->memos, sym->form_index.count + 2);
    size_t head = words_to_coefficients(key.count);
    Expr expr = allocate_form(sym, head + (summary.has_coefficients ? key.count : 0));
    Form *form = form_of(sym, expr);
    *form = summary;
    for (size_t i = 0; i < key.count; i++)
        form->operands[i] = key.operands[i];
    for (size_t i = 0; summary.has_coefficients && i < key.count; i++)
        ((int64_t *)form)[head + i] = key.coefficients[i];
    table_insert(sym->arena, &sym->form_index, hash, expr);
    return expr;
}

Expr form_intern(Sym *sym, FormKey key)
{
    uint64_t hash = key_hash(key);
    Expr expr;
    for (Probe probe = table_probe(&sym->form_index, hash); table_next(&probe, &expr);)
        if (has_key(form_of(sym, expr), key))
            return expr;
    return add_form(sym, key, hash);
}

/* `a` and `b` differ, but have the same depth and the same newest symbol. */
bool form_precedes_its_like(const Sym *sym, Expr a, Expr b)
{
    const Form *left = form_of(sym, a);
    const Form *right = form_of(sym, b);
    if (left->kind != right->kind)
        return left->kind < right->kind;
    if (left->kind == FORM_CONSTANT)
        return affine_of(sym, a).offset < affine_of(sym, b).offset;
    if (left->count != right->count)
        return left->count < right->count;
    for (size_t i = 0; i < left->count; i++)
        if (left->operands[i] != right->operands[i])
            return expr_precedes(sym, left->operands[i], right->operands[i]);
    for (size_t i = 0; i < left->count; i++)
        if (coefficients_of(left)[i] != coefficients_of(right)[i])
            return coefficients_of(left)[i] < coefficients_of(right)[i];
    return left->constant < right->constant;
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

static const Expr *junction_operands(const Form *form, FormKind kind, const Expr *alone,
                                     size_t *count)
{
    *count = form->kind == kind ? form->count : 1;
    return form->kind == kind ? form->operands : alone;
}

const Expr *expr_conjuncts(const Sym *sym, const Expr *condition, size_t *count)
{
    return junction_operands(form_of(sym, *condition), FORM_AND, condition, count);
}

const Expr *expr_disjuncts(const Sym *sym, const Expr *condition, size_t *count)
{
    return junction_operands(form_of(sym, *condition), FORM_OR, condition, count);
}

bool expr_is_condition(const Sym *sym, Expr expr)
{
    return kind_is_condition(kind_of(sym, expr));
}

uint32_t expr_weight(const Sym *sym, Expr expr)
{
    return form_of(sym, expr)->weight;
}

bool expr_is_total(const Sym *sym, Expr expr)
{
    return !expr_has(sym, expr, HAS_QUOTIENT);
}

bool expr_has_choice(const Sym *sym, Expr expr)
{
    return expr_has(sym, expr, HAS_CHOICE);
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

/* `*end` is past every id so far. Sums list their symbols in order, so few need a search. */
static void collect_symbols(const Sym *sym, const Form *form, Arena *arena, SymbolIdVec *ids,
                            SymbolId *end)
{
    for (size_t i = 0; i < form->count; i++)
        collect_symbols(sym, form_of(sym, form->operands[i]), arena, ids, end);
    if (form->kind != FORM_SYMBOL)
        return;
    if (form->constant >= *end)
        *end = form->symbol_end;
    else
        for (size_t i = 0; i < ids->count; i++)
            if (ids->items[i] == form->constant)
                return;
    VEC_PUSH(arena, ids, (SymbolId)form->constant);
}

void expr_collect_symbols(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids)
{
    SymbolId end = ids->count ? UINT32_MAX : 0;
    collect_symbols(sym, form_of(sym, expr), arena, ids, &end);
}
