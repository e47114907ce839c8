/* The top level of a file: where each definition starts, and which operators it serves. */
#include "lang/parser.h"
#include "lang/scope.h"

typedef struct {
    Scope *scope;
    Lexer lexer;
    VEC(Declaration *) pending; /* Of the decorators above the next function. */
} Indexer;

static void skip_name(Scope *scope, Str name)
{
    strmap_put(&scope->arena, &scope->skipped, name, 0);
}

/* The library is known to be well formed, so its next definition is the next line that starts
 * like one. */
static void skip_lines(Lexer *lexer)
{
    Str text = lexer->source->text;
    const char *at = text.data + lexer->token.offset, *end = text.data + text.size;
    do {
        at = memchr(at, '\n', (size_t)(end - at));
        at = at ? at + 1 : end;
    } while (at < end && *at != '@' && !char_is_word(*at));
    lexer_start(lexer, lexer->context, lexer->source, (size_t)(at - text.data), text.size);
}

/* Returns whether the rest of the statement mentions a name that only Python knows. */
static bool skip_statement(Indexer *indexer)
{
    Lexer *lexer = &indexer->lexer;
    if (indexer->scope->is_library) {
        skip_lines(lexer);
        return false;
    }
    bool is_foreign = false;
    bool opens_block = false;
    for (int depth = 0; lexer->token.kind != TOKEN_END;) {
        Token token = lexer_next(lexer);
        if (opens_block && token.kind == TOKEN_NEWLINE && lexer->token.kind != TOKEN_INDENT)
            LEXER_FAIL(lexer, lexer->token.offset, "expected an indented block");
        opens_block = str_is(token.text, ":");
        is_foreign |= token.kind == TOKEN_NAME && strmap_find(&indexer->scope->skipped, token.text);
        depth += (token.kind == TOKEN_INDENT) - (token.kind == TOKEN_DEDENT);
        bool ends_line = token.kind == TOKEN_NEWLINE || token.kind == TOKEN_DEDENT;
        if (ends_line && !depth && lexer->token.kind != TOKEN_INDENT)
            break;
    }
    return is_foreign;
}

/* "import" module ["as" name], ... | "from" module "import" name ["as" name], ... */
static void read_import(Indexer *indexer)
{
    Lexer *lexer = &indexer->lexer;
    bool is_from = lexer_accept(lexer, "from");
    bool is_known = is_from && (lexer_at(lexer, "math") || lexer_at(lexer, "typing"));
    while (!lexer_accept(lexer, "import")) {
        if (lexer->token.kind < TOKEN_NAME)
            lexer_expected(lexer, "`import`");
        lexer_next(lexer);
    }
    for (bool is_member = false; lexer->token.kind >= TOKEN_NAME;) {
        Token token = lexer_next(lexer);
        if (token.kind == TOKEN_NAME && !is_known && !is_member && !is_keyword(token.text) &&
            !str_is(token.text, "math") && !str_is(token.text, "typing"))
            skip_name(indexer->scope, token.text);
        is_member = str_is(token.text, ".");
    }
    lexer_expect_newline(lexer);
}

static void add_binding(Scope *scope, const Op *op, Declaration *declaration)
{
    Binding *binding = NEW(&scope->arena, Binding);
    *binding = (Binding){op->domain, op->name, op->overload, declaration, NULL};
    const uint32_t *first = strmap_find(&scope->first_bindings, op->name);
    if (first) {
        Binding *last = scope->bindings.items[*first];
        while (last->next)
            last = last->next;
        last->next = binding;
    } else {
        strmap_put(&scope->arena, &scope->first_bindings, op->name, scope->bindings.count);
    }
    VEC_PUSH(&scope->arena, &scope->bindings, binding);
}

/* Adjacent strings as one. Spaces stand for what is between them, so that offsets still hold. */
static Str read_schema_text(Indexer *indexer, uint32_t *offset)
{
    Lexer *lexer = &indexer->lexer;
    Str first = string_body(lexer_next(lexer));
    *offset = (uint32_t)(first.data - lexer->source->text.data);
    if (lexer->token.kind != TOKEN_STRING)
        return first;
    Text text = {.arena = &indexer->scope->arena};
    text_str(&text, first);
    while (lexer->token.kind == TOKEN_STRING) {
        Str piece = string_body(lexer_next(lexer));
        while (text.size < (size_t)(piece.data - first.data))
            text_char(&text, ' ');
        text_str(&text, piece);
    }
    return text_view(&text);
}

static void read_declaration(Indexer *indexer, RuleStyle style)
{
    static const char *const default_domains[] = {"aten", "", "caffe2"};
    Scope *scope = indexer->scope;
    Declaration *declaration = NEW(&scope->arena, Declaration);
    SchemaReader *reader = &declaration->reader;
    *reader = (SchemaReader){scope->arena.context, indexer->lexer.source, .style = style};
    reader->text = read_schema_text(indexer, &reader->offset);
    Op op = {.domain = str_of(default_domains[style])};
    for (bool has_more = true; has_more;) {
        has_more = schema_read_name(reader, &op);
        add_binding(scope, &op, declaration);
    }
    VEC_PUSH(&scope->arena, &indexer->pending, declaration);
}

static bool read_switch(Lexer *lexer)
{
    if (lexer_accept(lexer, "True"))
        return true;
    if (!lexer_accept(lexer, "False"))
        lexer_expected(lexer, "`True` or `False`");
    return false;
}

static void read_purity(Lexer *lexer, Token name, OpProperties *properties)
{
    if (!read_switch(lexer))
        return;
    if (properties->purity != PURITY_UNKNOWN)
        LEXER_FAIL(lexer, name.offset, "an operator is either `pure` or `random`");
    properties->purity = str_is(name.text, "pure") ? PURITY_PURE : PURITY_RANDOM;
}

/* The position of a string among `names`, which may have gaps. */
static int read_word(Lexer *lexer, const char *const *names, size_t count, const char *expected)
{
    for (size_t i = 0; lexer->token.kind == TOKEN_STRING && i < count; i++) {
        if (names[i] && str_is(string_body(lexer->token), names[i])) {
            lexer_next(lexer);
            return (int)i;
        }
    }
    lexer_expected(lexer, expected);
}

static Storage read_storage(Lexer *lexer)
{
    static const char *const names[] = {[STORAGE_OWN] = "own",
                                        [STORAGE_ELEMENTWISE] = "overwrite",
                                        [STORAGE_RESHAPE] = "reshape",
                                        [STORAGE_VIEW] = "view",
                                        [STORAGE_MUTATE] = "mutate"};
    return (Storage)read_word(lexer, names, COUNT_OF(names),
                              "\"own\", \"overwrite\", \"reshape\", \"view\" or \"mutate\"");
}

static Effort read_effort(Lexer *lexer)
{
    static const char *const names[] = {[EFFORT_NONE] = "none",
                                        [EFFORT_COPY] = "copy",
                                        [EFFORT_PER_OUTPUT] = "output",
                                        [EFFORT_PER_INPUT] = "input"};
    return (Effort)read_word(lexer, names, COUNT_OF(names),
                             "\"none\", \"copy\", \"output\" or \"input\"");
}

static void read_option(Indexer *indexer, RuleStyle style, Declaration *options)
{
    Lexer *lexer = &indexer->lexer;
    Token name = lexer->token;
    if (name.kind != TOKEN_NAME)
        lexer_expected(lexer, "a schema in quotes");
    lexer_next(lexer);
    lexer_expect(lexer, "=");
    OpProperties *properties = &options->properties;
    if (str_is(name.text, "pure") || str_is(name.text, "random")) {
        read_purity(lexer, name, properties);
    } else if (str_is(name.text, "elementwise")) {
        properties->elementwise = read_switch(lexer) ? ELEMENTWISE_BROADCAST : ELEMENTWISE_NO;
    } else if (str_is(name.text, "storage")) {
        properties->storage = read_storage(lexer);
    } else if (str_is(name.text, "cost")) {
        properties->effort = read_effort(lexer);
    } else if (str_is(name.text, "states_failures")) {
        properties->states_failures = read_switch(lexer);
    } else if (style == STYLE_TORCH && str_is(name.text, "inplace")) {
        options->has_twin = read_switch(lexer);
    } else if (style == STYLE_TORCH && str_is(name.text, "on_meta")) {
        options->holds_on_meta = read_switch(lexer);
    } else if (style == STYLE_ONNX && str_is(name.text, "since")) {
        Parser parser = {.lexer = lexer, .arena = &indexer->scope->arena};
        const Term *version =
            lexer->token.kind == TOKEN_NUMBER ? parse_number(&parser, false) : NULL;
        if (!version || version->kind != TERM_INT)
            LEXER_FAIL(lexer, name.offset, "`since` takes a version number");
        options->since = version->integer;
    } else {
        LEXER_FAIL(lexer, name.offset, "this decorator has no option `%.*s`", STR_ARG(name.text));
    }
}

/* decorator: "@" ("op" | "onnx" | "caffe2") "(" ((schema | name "=" value) ",")* ")" NEWLINE */
static void read_decorator(Indexer *indexer)
{
    Lexer *lexer = &indexer->lexer;
    uint32_t offset = lexer->token.offset, first = indexer->pending.count;
    RuleStyle style = STYLE_TORCH;
    if (lexer_accept(lexer, "onnx"))
        style = STYLE_ONNX;
    else if (lexer_accept(lexer, "caffe2"))
        style = STYLE_CAFFE2;
    else if (!lexer_accept(lexer, "op"))
        lexer_expected(lexer, "`op`, `onnx` or `caffe2`");

    Declaration options = {.holds_on_meta = !indexer->scope->is_library,
                           .properties.purity = PURITY_UNKNOWN};
    lexer_expect(lexer, "(");
    while (!lexer_at(lexer, ")")) {
        if (lexer->token.kind == TOKEN_STRING)
            read_declaration(indexer, style);
        else
            read_option(indexer, style, &options);
        if (!lexer_accept(lexer, ","))
            break;
    }
    lexer_expect(lexer, ")");
    lexer_expect_newline(lexer);
    if (indexer->pending.count == first)
        LEXER_FAIL(lexer, offset, "this decorator has no schema");
    /* The library marks each operator that is not pure. A user's file may predate these marks. */
    if (indexer->scope->is_library && options.properties.purity == PURITY_UNKNOWN)
        options.properties.purity = PURITY_PURE;
    if (options.properties.elementwise && options.properties.storage == STORAGE_OWN)
        options.properties.storage = STORAGE_ELEMENTWISE;
    for (uint32_t i = first; i < indexer->pending.count; i++) {
        indexer->pending.items[i]->since = options.since;
        indexer->pending.items[i]->has_twin = options.has_twin;
        indexer->pending.items[i]->holds_on_meta = options.holds_on_meta;
        indexer->pending.items[i]->properties = options.properties;
    }
}

static void define(Indexer *indexer, Token name, bool is_constant)
{
    Scope *scope = indexer->scope;
    if (skip_statement(indexer) && !indexer->pending.count) {
        skip_name(scope, name.text);
        scope->skipped_statements++;
        return;
    }
    Routine *routine = NEW(&scope->arena, Routine);
    *routine =
        (Routine){name.text, scope, indexer->lexer.source, name.offset, .is_constant = is_constant};
    for (; indexer->pending.count; indexer->pending.count--)
        VEC_LAST(&indexer->pending)->routine = routine;
    if (!str_is(name.text, "_")) {
        const uint32_t *index = strmap_find(&scope->names, name.text);
        const Routine *earlier = index ? scope->routines.items[*index] : NULL;
        if (earlier)
            ROUTINE_FAIL(routine, name.offset, "`%.*s` is already defined, at %.*s:%zu",
                         STR_ARG(name.text), STR_ARG(earlier->source->name),
                         source_line(earlier->source, earlier->offset));
        strmap_put(&scope->arena, &scope->names, name.text, scope->routines.count);
    }
    VEC_PUSH(&scope->arena, &scope->routines, routine);
}

static void read_other(Indexer *indexer)
{
    Lexer *lexer = &indexer->lexer;
    Token first = lexer->token;
    if (first.kind != TOKEN_NAME || (is_keyword(first.text) && !lexer_at(lexer, "if")))
        lexer_expected(lexer, "a function or a constant");
    lexer_next(lexer);
    if (lexer_at(lexer, "=") || lexer_at(lexer, ":"))
        define(indexer, first, true);
    else if (skip_statement(indexer) || strmap_find(&indexer->scope->skipped, first.text))
        indexer->scope->skipped_statements++;
    else
        LEXER_FAIL(lexer, first.offset, "only functions and constants may stand at the top level");
}

void scope_index(Scope *scope, Source source)
{
    Context *context = scope->arena.context;
    if (source.text.size > INT32_MAX)
        fail(context, ERROR_LIMIT, "%.*s: a rule file may have 2 GiB", STR_ARG(source.name));
    if (str_starts_with(source.text, STR("\xFF\xFE")) ||
        str_starts_with(source.text, STR("\xFE\xFF")))
        fail(context, ERROR_MALFORMED, "%.*s: the file is in UTF-16; save it as UTF-8",
             STR_ARG(source.name));
    if (str_starts_with(source.text, STR("\xEF\xBB\xBF")))
        source.text = str_slice(source.text, 3, source.text.size);

    Indexer indexer = {.scope = scope};
    Lexer *lexer = &indexer.lexer;
    skip_name(scope, STR("__name__"));
    lexer_start(lexer, context, arena_copy(&scope->arena, &source, sizeof source), 0,
                source.text.size);
    while (lexer->token.kind != TOKEN_END || indexer.pending.count) {
        if (lexer_accept(lexer, "@")) {
            read_decorator(&indexer);
        } else if (lexer_accept(lexer, "def")) {
            define(&indexer, lexer_expect_name(lexer), false);
        } else if (indexer.pending.count) {
            lexer_expected(lexer, "a function after the decorator");
        } else if (lexer->token.kind == TOKEN_STRING) {
            lexer_next(lexer);
            lexer_expect_newline(lexer);
        } else if (lexer_at(lexer, "import") || lexer_at(lexer, "from")) {
            read_import(&indexer);
        } else {
            read_other(&indexer);
        }
    }
}
