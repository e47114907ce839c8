/* Symbols and their names. */
#include "base/text.h"
#include "sym/form/form.h"

/* Python's keywords, the functions that expressions call, and the `_N` of nameless symbols. */
static bool is_reserved(Str word)
{
    static const char *const words[] = {
        "False", "None",   "True",    "abs",      "and",    "as",   "assert",   "async",
        "await", "break",  "class",   "continue", "def",    "del",  "elif",     "else",
        "for",   "except", "finally", "from",     "global", "if",   "import",   "in",
        "is",    "isqrt",  "lambda",  "max",      "min",    "not",  "nonlocal", "or",
        "pass",  "raise",  "return",  "try",      "while",  "with", "yield",
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (word.data[0] == words[i][0] && str_is(word, words[i]))
            return true;
    size_t end = 1;
    while (end < word.size && char_is_digit(word.data[end]))
        end++;
    return word.data[0] == '_' && end > 1 && end == word.size;
}

/* Each run of other characters becomes one `_`, or nothing at either end. */
static void add_identifier(Text *text, Str name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!char_is_word(name.data[i]))
            continue;
        if (text->size == 0 && char_is_digit(name.data[i]))
            text_add(text, "dim_");
        else if (text->size && !char_is_word(name.data[i - 1]))
            text_char(text, '_');
        text_char(text, name.data[i]);
    }
    if (text->size == 0)
        text_add(text, "dim");
    if (is_reserved(text_view(text)))
        text_char(text, '_');
}

static Symbol *find(const Sym *sym, Str name)
{
    const uint32_t *id = strmap_find(&sym->names, name);
    if (!id || *id >= sym->symbols.count)
        return NULL;
    Symbol *symbol = &sym->symbols.items[*id]; /* It may have been renamed since. */
    return str_equal(symbol->name, name) || str_equal(symbol->identifier, name) ? symbol : NULL;
}

static Str unused_identifier(Sym *sym, Text *text, SymbolId id)
{
    while (find(sym, text_view(text)))
        text_format(text, "_%u", id);
    Str identifier = text_view(text);
    strmap_put(sym->arena, &sym->names, identifier, id);
    return identifier;
}

/* A symbol that is really called `name` comes before one whose identifier only looks like it. */
static void free_name(Sym *sym, Str name)
{
    Symbol *holder = find(sym, name);
    if (!holder || str_equal(holder->name, name))
        return;
    Text text = {.arena = sym->arena};
    text_str(&text, name);
    holder->identifier = unused_identifier(sym, &text, (SymbolId)(holder - sym->symbols.items));
    sym->naming++;
}

static void give_name(Sym *sym, Symbol *symbol, SymbolId id, Str name)
{
    free_name(sym, name);
    bool is_taken = find(sym, name) != NULL;
    Text text = {.arena = sym->arena};
    add_identifier(&text, name);
    Str identifier = unused_identifier(sym, &text, id);
    if (is_taken || str_equal(name, identifier)) {
        name = identifier;
    } else {
        name = arena_str(sym->arena, name);
        strmap_put(sym->arena, &sym->names, name, id);
    }
    symbol->name = name;
    symbol->identifier = identifier;
}

static Str placeholder(Sym *sym, SymbolId id)
{
    char room[sizeof "_4294967295"];
    Text text = {.arena = sym->arena, .data = room, .capacity = sizeof room};
    text_char(&text, '_');
    text_int(&text, id);
    return arena_str(sym->arena, (Str){room, text.size});
}

Expr sym_add_symbol(Sym *sym, SymbolKind kind, Str name, Interval range)
{
    SymbolId id = sym->symbols.count;
    VEC_RESERVE(sym->arena, &sym->symbols, id + 1);
    VEC_RESERVE(sym->arena, &sym->trial_sizes, id + 1);
    sym->trial_sizes.items[id] = 0;
    Symbol symbol = {.kind = kind, .range = range};
    symbol.expr = form_intern(sym, (FormKey){.kind = FORM_SYMBOL, .constant = id});
    if (name.size)
        give_name(sym, &symbol, id, name);
    else
        symbol.identifier = placeholder(sym, id);

    Form *form = form_of(sym, symbol.expr);
    form->flags = (uint8_t)(1U << kind);
    form->symbol_end = id + 1;
    sym->symbols.items[sym->symbols.count++] = symbol;
    return symbol.expr;
}

void sym_name_symbol(Sym *sym, SymbolId id, Str name)
{
    Symbol *symbol = &sym->symbols.items[id];
    if (name.size == 0 || str_equal(symbol->name, name))
        return;
    give_name(sym, symbol, id, name);
    sym->naming++;
}

Expr sym_find_symbol(const Sym *sym, Str name)
{
    const Symbol *symbol = find(sym, name);
    return symbol ? symbol->expr : EXPR_UNKNOWN;
}

uint32_t sym_symbol_count(const Sym *sym)
{
    return sym->symbols.count;
}

const Symbol *sym_symbol(const Sym *sym, SymbolId id)
{
    return &sym->symbols.items[id];
}
