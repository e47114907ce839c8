/* The numbers and labels that stand for sizes in a written model.
 *
 * A runtime folds Shape nodes from the numbers, and lets tensors with the same labels share memory,
 * but holds no input to either. So a number must be true whatever the inputs are called, and two
 * input axes of one name share their label only if the graph itself relates them. */
#include "formats/onnx/writer.h"

#include "sym/print.h"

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
    annotations->namesakes = analysis_namesakes(annotations->proved);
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
    return id < annotations->namesakes->count && annotations->namesakes->stated[id];
}

/* Exporters write `past + 1` on axes that take any length, so only the graph can confirm it. */
static bool has_unconfirmed_formula(const Annotations *annotations, const Sym *sym, SymbolId id)
{
    const Namesakes *namesakes = annotations->namesakes;
    return has_label_of_its_own(annotations, sym, id) && !namesakes->shared[id] &&
           !expr_as_symbol(sym, namesakes->stated[id], &(SymbolId){0});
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
    const Namesakes *namesakes = annotations->namesakes;
    bool is_interface = role != ROLE_INNER;
    if (role == ROLE_MODEL_OUTPUT && namesakes->count &&
        has_symbol(annotations, sym, size.proved, has_unconfirmed_formula))
        return (Str){0};
    Expr shown = expr_substitute_by_id(
        sym, size.proved, is_interface ? namesakes->stated : namesakes->shared, namesakes->count);
    bool agrees_with_names =
        !namesakes->count || !has_symbol(annotations, sym, shown, has_label_of_its_own);
    if (agrees_with_names && namesakes->restated && size.proved != EXPR_UNKNOWN)
        size.reported = analysis_restated_size(annotations->proved, size.proved);
    if (agrees_with_names && is_symbolic(annotations->reported->sym, size.reported)) {
        sym = annotations->reported->sym;
        shown = size.reported;
    } else {
        if (!is_symbolic(sym, shown))
            shown = is_interface ? EXPR_UNKNOWN : size.proved;
        /* Such an analysis does not number its symbols as a report does. */
        bool is_apart = annotations->proved != annotations->reported || namesakes->restated;
        if (shown == EXPR_UNKNOWN || (is_apart && has_symbol(annotations, sym, shown, is_numbered)))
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
