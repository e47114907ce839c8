/* The numbers and labels that stand for sizes in a written model.
 *
 * A runtime folds Shape nodes from the numbers, and lets tensors with the same labels share memory,
 * but holds no input to either. So a number must be true whatever the inputs are called, and two
 * input axes of one name share their label only if the graph itself relates them. */
#include "formats/onnx/writer.h"

#include "infer/rule/state.h"
#include "sym/facts.h"
#include "sym/print.h"

static SymbolId leader_of(SymbolId *leaders, SymbolId id)
{
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

/* Replaces each input symbol for which `table` has an expression. */
static Expr substituted(const Annotations *annotations, const Expr *table, Expr size)
{
    Sym *sym = annotations->proved->sym;
    if (!table)
        return size;
    Arena *scratch = &sym_context(sym)->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, size, scratch, &ids);
    Expr *from = NEW_ARRAY(scratch, Expr, ids.count);
    Expr *to = NEW_ARRAY(scratch, Expr, ids.count);
    size_t count = 0;
    for (uint32_t i = 0; i < ids.count; i++) {
        if (ids.items[i] < annotations->symbol_count && table[ids.items[i]]) {
            from[count] = sym_symbol(sym, ids.items[i])->expr;
            to[count++] = table[ids.items[i]];
        }
    }
    Expr result = count ? expr_substitute(sym, size, from, to, count) : size;
    arena_release(scratch, mark);
    return result;
}

/* A condition that the names alone would make true, such as that of a broadcast, relates the axes
 * in it that have the same name. */
static void relate_axes(Annotations *annotations, SymbolId *leaders, Expr condition)
{
    Sym *sym = annotations->proved->sym;
    const Expr *stated = annotations->stated;
    Arena *scratch = &sym_context(sym)->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    if (substituted(annotations, stated, condition) == EXPR_TRUE)
        expr_collect_symbols(sym, condition, scratch, &ids);
    for (uint32_t i = 0, count = ids.count; i < count; i++) {
        SymbolId id = ids.items[i];
        SymbolId name;
        if (id < annotations->symbol_count && stated[id] &&
            !expr_as_symbol(sym, stated[id], &name)) {
            annotations->shared[id] = stated[id];
            expr_collect_symbols(sym, stated[id], scratch, &ids);
        }
    }
    for (uint32_t i = 0; i < ids.count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            SymbolId a = ids.items[i];
            SymbolId b = ids.items[j];
            if (a >= annotations->symbol_count || b >= annotations->symbol_count ||
                (stated[a] ? stated[a] : sym_symbol(sym, a)->expr) !=
                    (stated[b] ? stated[b] : sym_symbol(sym, b)->expr))
                continue;
            a = leader_of(leaders, a);
            b = leader_of(leaders, b);
            leaders[a > b ? a : b] = a > b ? b : a;
        }
    }
    arena_release(scratch, mark);
}

static void find_shared_labels(Arena *arena, Annotations *annotations)
{
    const Walk *walk = annotations->proved->walk;
    Sym *sym = annotations->proved->sym;
    uint32_t count = annotations->symbol_count = sym_symbol_count(sym);
    for (uint32_t i = 0; i < walk->labels.count; i++) {
        const AxisLabel *label = &walk->labels.items[i];
        SymbolId id;
        if (label->size == label->stated || !expr_as_symbol(sym, label->size, &id))
            continue;
        if (!annotations->stated)
            annotations->stated = NEW_ARRAY(arena, Expr, count);
        annotations->stated[id] = label->stated;
    }
    if (!annotations->stated)
        return;

    annotations->shared = NEW_ARRAY(arena, Expr, count);
    SymbolId *leaders = NEW_ARRAY(arena, SymbolId, count);
    for (SymbolId id = 0; id < count; id++)
        leaders[id] = id;
    for (uint32_t i = 0; i < walk->checks.count; i++)
        relate_axes(annotations, leaders, walk->checks.items[i].holds);
    for (SymbolId id = 0; id < count; id++)
        if (leader_of(leaders, id) != id)
            annotations->shared[id] = sym_symbol(sym, leader_of(leaders, id))->expr;
}

const Annotations *annotations_of(Arena *arena, const Analysis *analysis)
{
    const Model *model = analysis->model;
    Annotations *annotations = NEW(arena, Annotations);
    annotations->reported = analysis;
    annotations->proved = analysis_unconditional(arena, analysis);
    annotations->has_new_inputs = analysis->is_narrowed;
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        const Type *type = model_value(model, model->graph->inputs.items[i])->declared;
        annotations->has_new_inputs |= type && !type->source.data;
    }
    find_shared_labels(arena, annotations);
    return annotations;
}

typedef bool SymbolTest(const Annotations *annotations, const Sym *sym, SymbolId id);

static bool has_symbol(const Annotations *annotations, Sym *sym, Expr size, SymbolTest *test)
{
    Arena *scratch = &sym_context(sym)->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, size, scratch, &ids);
    bool is_found = false;
    for (uint32_t i = 0; i < ids.count && !is_found; i++)
        is_found = test(annotations, sym, ids.items[i]);
    arena_release(scratch, mark);
    return is_found;
}

static bool has_label_of_its_own(const Annotations *annotations, const Sym *sym, SymbolId id)
{
    (void)sym;
    return id < annotations->symbol_count && annotations->stated[id];
}

/* Exporters write `past + 1` on axes that take any length, so only the graph can confirm it. */
static bool has_unconfirmed_formula(const Annotations *annotations, const Sym *sym, SymbolId id)
{
    return has_label_of_its_own(annotations, sym, id) && !annotations->shared[id] &&
           !expr_as_symbol(sym, annotations->stated[id], &(SymbolId){0});
}

/* Whether the text ends with digits, and has `prefix` just before them. Gives what is before that.
 */
static bool ends_in_number(Str text, const char *prefix, Str *rest)
{
    size_t size = text.size;
    while (size && char_is_digit(text.data[size - 1]))
        size--;
    if (size == text.size || !str_ends_with(str_slice(text, 0, size), str_of(prefix)))
        return false;
    *rest = str_slice(text, 0, size - strlen(prefix));
    return true;
}

/* `u0` means something only beside the report that lists it. */
static bool is_numbered(const Annotations *annotations, const Sym *sym, SymbolId id)
{
    (void)annotations;
    const Symbol *symbol = sym_symbol(sym, id);
    Str rest;
    return symbol->kind != SYMBOL_INPUT &&
           (!symbol->name.size || (ends_in_number(symbol->name, "u", &rest) && !rest.size));
}

/* What exporters call an axis that nobody named: `Addoutput_dim_1`, `unk__12`. */
static bool is_exporters_placeholder(Str name)
{
    Str rest;
    return ends_in_number(name, "_dim_", &rest) ||
           (ends_in_number(name, "unk__", &rest) && !rest.size);
}

static bool is_number(const Sym *sym, Expr size, DeclaredSize *written)
{
    int64_t value;
    if (size == EXPR_UNKNOWN || !expr_as_const(sym, size, &value))
        return false;
    *written = (DeclaredSize){.size = value};
    return true;
}

static bool is_symbolic(const Sym *sym, Expr size)
{
    return size != EXPR_UNKNOWN && !is_number(sym, size, &(DeclaredSize){0});
}

/* Empty if it has none. For a size that is no number. */
static Str label_of(const Annotations *annotations, Sizes size, Role role)
{
    Sym *sym = annotations->proved->sym;
    bool is_interface = role != ROLE_INNER;
    Expr shown = size.proved;
    if (role == ROLE_MODEL_OUTPUT && shown != EXPR_UNKNOWN && annotations->stated &&
        has_symbol(annotations, sym, shown, has_unconfirmed_formula))
        return (Str){0};
    if (shown != EXPR_UNKNOWN)
        shown = substituted(annotations, is_interface ? annotations->stated : annotations->shared,
                            shown);
    bool agrees_with_names = shown == EXPR_UNKNOWN || !annotations->stated ||
                             !has_symbol(annotations, sym, shown, has_label_of_its_own);
    if (agrees_with_names && is_symbolic(annotations->reported->sym, size.reported)) {
        sym = annotations->reported->sym;
        shown = size.reported;
    } else {
        if (!is_symbolic(sym, shown))
            shown = is_interface ? EXPR_UNKNOWN : size.proved;
        /* The two analyses number their symbols differently. */
        if (shown == EXPR_UNKNOWN || (annotations->proved != annotations->reported &&
                                      has_symbol(annotations, sym, shown, is_numbered)))
            return (Str){0};
    }
    if (is_interface && has_symbol(annotations, sym, shown, is_numbered))
        return (Str){0};
    return expr_passing_text(sym, shown);
}

DeclaredSize annotated_size(const Annotations *annotations, Sizes size, DeclaredSize old, Role role)
{
    DeclaredSize number;
    if (is_number(annotations->proved->sym, size.proved, &number))
        return number;
    if (old.text.size && (role == ROLE_MODEL_INPUT ||
                          (role == ROLE_MODEL_OUTPUT && !is_exporters_placeholder(old.text))))
        return old;
    Str label = label_of(annotations, size, role);
    bool keeps_old = !label.size && role == ROLE_MODEL_OUTPUT && !annotations->has_new_inputs;
    return keeps_old ? old : (DeclaredSize){-1, label};
}
