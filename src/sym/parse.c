#include "sym/parse.h"
#include "sym/form/form.h"

#include "base/limits.h"
#include "base/source.h"

enum { MOST_NAMES_LISTED = 20 };

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_WORD, TOKEN_SIGN } TokenKind;

typedef struct {
    Sym *sym;
    Source source;
    NameResolver resolve;
    void *user;
    bool only_checks; /* Then a mistake sets `is_malformed` and ends the text. */
    bool is_malformed;
    TokenKind kind;
    Str token;
    size_t start, end; /* Of the token. */
    unsigned depth;
} Parser;

typedef Expr (*BinaryOperation)(Sym *sym, Expr a, Expr b);

typedef struct {
    const char *token;
    BinaryOperation apply;
} Operator;

static bool continues_word(const Source *source, size_t at)
{
    char c = source->text.data[at];
    return char_is_word(c) || ((unsigned char)c >= 0x80 && !source_looks_blank(source, at));
}

static void advance(Parser *parser)
{
    Str text = parser->source.text;
    size_t at = parser->end;
    while (at < text.size && char_is_space(text.data[at]))
        at++;
    parser->start = at;
    if (at == text.size) {
        parser->kind = TOKEN_END;
    } else if (continues_word(&parser->source, at)) {
        parser->kind = char_is_digit(text.data[at]) ? TOKEN_NUMBER : TOKEN_WORD;
        while (at < text.size && continues_word(&parser->source, at))
            at++;
    } else {
        parser->kind = TOKEN_SIGN;
        char first = text.data[at++];
        bool takes_equals = first == '<' || first == '>' || first == '=' || first == '!';
        bool doubles = first == '/' || first == '*' || first == '&' || first == '|';
        if (at < text.size &&
            ((takes_equals && text.data[at] == '=') || (doubles && text.data[at] == first)))
            at++;
    }
    parser->end = at;
    parser->token = str_slice(text, parser->start, at);
}

static Expr refuse(Parser *parser, ErrorKind kind, const char *message)
{
    if (!parser->only_checks)
        source_fail(sym_context(parser->sym), kind, &parser->source, parser->start, "%s", message);
    parser->is_malformed = true;
    parser->end = parser->source.text.size;
    advance(parser);
    return EXPR_UNKNOWN;
}

/* Names the likely slip where the token shows one. */
static Expr expected(Parser *parser, const char *message)
{
    static const struct {
        const char *token, *advice;
    } slips[] = {
        {"/", "sizes are integers: divide with `//`"},
        {"=", "compare with `==`"},
        {"&&", "write `and`"},
        {"&", "write `and`"},
        {"||", "write `or`"},
        {"|", "write `or`"},
        {"!", "write `not`"},
        {"**", "write a power as a product"},
        {"^", "write a power as a product"},
        {".", "only integers and plain names are allowed"},
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (str_is(parser->token, slips[i].token))
            message = slips[i].advice;
    return refuse(parser, ERROR_USAGE, message);
}

static bool at_token(const Parser *parser, const char *token)
{
    return parser->token.size && parser->token.data[0] == token[0] && str_is(parser->token, token);
}

static bool accept(Parser *parser, const char *token)
{
    bool found = at_token(parser, token);
    if (found)
        advance(parser);
    return found;
}

static BinaryOperation accept_operator(Parser *parser, const Operator *operators, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (accept(parser, operators[i].token))
            return operators[i].apply;
    return NULL;
}

static Expr nested(Parser *parser, Expr (*rule)(Parser *))
{
    if (parser->depth == LIMIT_NESTING)
        return refuse(parser, ERROR_LIMIT, "the expression is nested too deeply");
    parser->depth++;
    Expr result = rule(parser);
    parser->depth--;
    return result;
}

static Expr expression(Parser *parser);

/* One too large for 64 bits is EXPR_UNKNOWN, like any other overflow. */
static Expr number(Parser *parser)
{
    int64_t value = 0;
    bool fits = true;
    for (size_t i = 0; i < parser->token.size; i++) {
        char c = parser->token.data[i];
        if (c != '_' && !char_is_digit(c))
            return refuse(parser, ERROR_USAGE, "expected a decimal integer");
        if (c != '_')
            fits = fits && int_mul(value, 10, &value) && int_add(value, c - '0', &value);
    }
    advance(parser);
    return fits ? expr_const(parser->sym, value) : EXPR_UNKNOWN;
}

static _Noreturn void fail_unknown_name(const Parser *parser, Str name, size_t offset)
{
    Context *context = sym_context(parser->sym);
    error_begin(context, ERROR_USAGE);
    error_append(context, "there is no symbol `%.*s`", STR_ARG(name));
    source_append_excerpt(context, &parser->source, offset);
    size_t listed = 0;
    for (SymbolId id = 0; !parser->resolve && id < sym_symbol_count(parser->sym); id++) {
        const Symbol *symbol = sym_symbol(parser->sym, id);
        if (symbol->name.size == 0)
            continue;
        if (listed == MOST_NAMES_LISTED) {
            error_append(context, ", ...");
            break;
        }
        error_append(context, "%s%.*s",
                     listed++ ? ", " : "\n  the symbols are: ", STR_ARG(symbol->identifier));
    }
    fail_again(context);
}

static Expr symbol(Parser *parser, Str name, size_t offset)
{
    if (parser->only_checks)
        return EXPR_UNKNOWN;
    Expr meaning =
        parser->resolve ? parser->resolve(parser->user, name) : sym_find_symbol(parser->sym, name);
    if (meaning == EXPR_UNKNOWN)
        fail_unknown_name(parser, name, offset);
    return meaning;
}

static Expr closed(Parser *parser, Expr inside)
{
    return accept(parser, ")") ? inside : expected(parser, "expected `)`");
}

/* call = ("abs" | "isqrt") "(" expression ")"
 *      | ("min" | "max") "(" expression ("," expression)+ ")" */
static Expr call(Parser *parser, Str function)
{
    Expr result = nested(parser, expression);
    if (str_is(function, "abs"))
        return closed(parser, expr_abs(parser->sym, result));
    if (str_is(function, "isqrt"))
        return closed(parser, expr_isqrt(parser->sym, result));
    if (!at_token(parser, ","))
        return expected(parser, "expected `,` and another argument");
    BinaryOperation apply = str_is(function, "min") ? expr_min : expr_max;
    while (accept(parser, ","))
        result = apply(parser->sym, result, nested(parser, expression));
    return closed(parser, result);
}

/* primary = number | name | "True" | "False" | call | "(" expression ")" */
static Expr primary(Parser *parser)
{
    if (parser->kind == TOKEN_NUMBER)
        return number(parser);
    if (accept(parser, "("))
        return closed(parser, nested(parser, expression));
    static const char *const keywords[] = {"and", "or", "not", "if", "else"};
    bool is_name = parser->kind == TOKEN_WORD;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        is_name &= !at_token(parser, keywords[i]);
    if (!is_name)
        return expected(parser, "expected a number, a name or `(`");

    Str name = parser->token;
    size_t offset = parser->start;
    advance(parser);
    if (str_is(name, "True") || str_is(name, "False"))
        return str_is(name, "True") ? EXPR_TRUE : EXPR_FALSE;
    if (!accept(parser, "("))
        return symbol(parser, name, offset);
    if (str_is(name, "min") || str_is(name, "max") || str_is(name, "abs") || str_is(name, "isqrt"))
        return call(parser, name);
    parser->start = offset;
    return refuse(parser, ERROR_USAGE, "the only functions are min, max, abs and isqrt");
}

/* factor = ("-" | "+") factor | primary */
static Expr factor(Parser *parser)
{
    if (accept(parser, "-"))
        return expr_neg(parser->sym, nested(parser, factor));
    return accept(parser, "+") ? nested(parser, factor) : primary(parser);
}

static Expr chain(Parser *parser, const Operator *operators, size_t count, Expr (*rule)(Parser *))
{
    Expr result = rule(parser);
    for (BinaryOperation apply; (apply = accept_operator(parser, operators, count));)
        result = apply(parser->sym, result, rule(parser));
    return result;
}

/* term = factor (("*" | "//" | "%") factor)* */
static Expr term(Parser *parser)
{
    static const Operator operators[] = {{"*", expr_mul}, {"//", expr_floor_div}, {"%", expr_mod}};
    return chain(parser, operators, COUNT_OF(operators), factor);
}

/* sum = term (("+" | "-") term)* */
static Expr sum(Parser *parser)
{
    static const Operator operators[] = {{"+", expr_add}, {"-", expr_sub}};
    return chain(parser, operators, COUNT_OF(operators), term);
}

/* comparison = sum (("==" | "!=" | "<" | "<=" | ">" | ">=") sum)* */
static Expr comparison(Parser *parser)
{
    static const Operator operators[] = {{"==", expr_eq}, {"!=", expr_ne}, {"<", expr_lt},
                                         {"<=", expr_le}, {">", expr_gt},  {">=", expr_ge}};
    Expr left = sum(parser);
    BinaryOperation compare = accept_operator(parser, operators, COUNT_OF(operators));
    Expr result = compare ? EXPR_TRUE : left;
    for (; compare; compare = accept_operator(parser, operators, COUNT_OF(operators))) {
        Expr right = sum(parser);
        result = expr_and(parser->sym, result, compare(parser->sym, left, right));
        left = right;
    }
    return result;
}

/* inversion = "not" inversion | comparison */
static Expr inversion(Parser *parser)
{
    if (accept(parser, "not"))
        return expr_not(parser->sym, nested(parser, inversion));
    return comparison(parser);
}

static bool is_number(const Sym *sym, Expr expr)
{
    return expr != EXPR_UNKNOWN && !expr_is_boolean(sym, expr);
}

/* Python's `and` and `or` give one of their operands, which need not be a truth value. */
static Expr python_and(Sym *sym, Expr a, Expr b)
{
    return is_number(sym, b) ? expr_select(sym, a, b, EXPR_ZERO) : expr_and(sym, a, b);
}

static Expr python_or(Sym *sym, Expr a, Expr b)
{
    return is_number(sym, a) || is_number(sym, b) ? expr_select(sym, a, a, b) : expr_or(sym, a, b);
}

/* conjunction = inversion ("and" inversion)* */
static Expr conjunction(Parser *parser)
{
    return chain(parser, &(Operator){"and", python_and}, 1, inversion);
}

/* disjunction = conjunction ("or" conjunction)* */
static Expr disjunction(Parser *parser)
{
    return chain(parser, &(Operator){"or", python_or}, 1, conjunction);
}

/* expression = disjunction ["if" disjunction "else" expression] */
static Expr expression(Parser *parser)
{
    Expr then = disjunction(parser);
    if (!accept(parser, "if"))
        return then;
    Expr condition = disjunction(parser);
    if (!accept(parser, "else"))
        return expected(parser, "expected `else`");
    return expr_select(parser->sym, condition, then, nested(parser, expression));
}

static Expr whole_text(Parser *parser)
{
    advance(parser);
    Expr result = expression(parser);
    return parser->kind == TOKEN_END ? result : expected(parser, "expected an operator");
}

Expr expr_parse(Sym *sym, Str text, NameResolver resolve, void *user)
{
    Parser parser = {.sym = sym, .source.text = text, .resolve = resolve, .user = user};
    return whole_text(&parser);
}

bool expr_is_parsable(Sym *sym, Str text)
{
    Parser parser = {.sym = sym, .source.text = text, .only_checks = true};
    whole_text(&parser);
    return !parser.is_malformed;
}
