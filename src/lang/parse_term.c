/* Expressions, by precedence climbing. */
#include "lang/parser.h"

typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
    LEVEL_POWER,
} Level;

/* In the order of Operator. */
static const struct {
    char text[7];
    Level level;
} operators[] = {
    {"+", LEVEL_SUM},      {"-", LEVEL_SUM},          {"*", LEVEL_PRODUCT},  {"/", LEVEL_PRODUCT},
    {"//", LEVEL_PRODUCT}, {"%", LEVEL_PRODUCT},      {"**", LEVEL_POWER},   {"&", LEVEL_BIT_AND},
    {"|", LEVEL_BIT_OR},   {"^", LEVEL_BIT_XOR},      {"<<", LEVEL_SHIFT},   {">>", LEVEL_SHIFT},
    {"==", LEVEL_COMPARE}, {"!=", LEVEL_COMPARE},     {"<", LEVEL_COMPARE},  {"<=", LEVEL_COMPARE},
    {">", LEVEL_COMPARE},  {">=", LEVEL_COMPARE},     {"in", LEVEL_COMPARE}, {"not", LEVEL_COMPARE},
    {"is", LEVEL_COMPARE}, {"is not", LEVEL_COMPARE},
};

const char *operator_text(Operator op)
{
    return op == OPERATOR_NOT_IN ? "not in" : operators[op].text;
}

static bool find_operator(Str text, Operator *op)
{
    /* Most expressions end at one of these. */
    if (!text.size || text.data[0] == ',' || text.data[0] == ')' || text.data[0] == ']' ||
        text.data[0] == ':')
        return false;
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].text[0] == text.data[0] && str_is(text, operators[i].text)) {
            *op = (Operator)i;
            return true;
        }
    }
    return false;
}

bool parse_update_operator(Parser *parser, Operator *op)
{
    Str text = parser->lexer->token.text;
    if (!str_ends_with(text, STR("=")) || !find_operator(str_slice(text, 0, text.size - 1), op))
        return false;
    lexer_next(parser->lexer);
    return true;
}

static _Noreturn void fail_too_deep(const Parser *parser, uint32_t offset)
{
    source_fail(parser->lexer->context, ERROR_LIMIT, parser->lexer->source, offset,
                "this nests more than %d deep", LIMIT_NESTING);
}

void parser_descend(Parser *parser)
{
    if (++parser->depth > LIMIT_NESTING)
        fail_too_deep(parser, parser->lexer->token.offset);
}

Term *term_new(Parser *parser, TermKind kind, uint32_t offset, Term *const *operands, size_t count)
{
    Term *term = NEW(parser->arena, Term);
    term->kind = kind;
    term->offset = offset;
    term->count = (uint32_t)count;
    term->operands = arena_copy(parser->arena, operands, count * sizeof(Term *));
    for (size_t i = 0; i < count; i++)
        if (operands[i]->height >= term->height)
            term->height = (uint16_t)(operands[i]->height + 1);
    if (term->height > LIMIT_NESTING)
        fail_too_deep(parser, offset);
    return term;
}

Term *term_constant(Parser *parser, uint32_t offset, Object constant)
{
    Term *term = term_new(parser, TERM_CONSTANT, offset, NULL, 0);
    term->constant = constant;
    return term;
}

static Term *term_pair(Parser *parser, TermKind kind, uint32_t offset, Term *left, Term *right)
{
    return term_new(parser, kind, offset, (Term *[]){left, right}, 2);
}

static Term *term_binary(Parser *parser, Operator op, uint32_t offset, Term *left, Term *right)
{
    Term *term = term_pair(parser, TERM_BINARY, offset, left, right);
    term->op = op;
    return term;
}

static Term *parse_level(Parser *parser, Level level);

/* comprehension: element "for" targets "in" iterable ("if" filter)* */
static Term *parse_comprehension(Parser *parser, Term *element)
{
    Lexer *lexer = parser->lexer;
    Term *parts[4] = {element, parse_targets(parser)};
    parts[2] = parse_level(parser, LEVEL_OR);
    while (lexer_accept(lexer, "if")) {
        Term *filter = parse_level(parser, LEVEL_OR);
        parts[3] =
            parts[3] ? term_pair(parser, TERM_AND, filter->offset, parts[3], filter) : filter;
    }
    if (lexer_at(lexer, "for"))
        LEXER_FAIL(lexer, lexer->token.offset,
                   "a second `for` in a comprehension is outside the subset of Python that rules "
                   "use");
    return term_new(parser, TERM_COMPREHENSION, element->offset, parts, parts[3] ? 4 : 3);
}

/* item: "*" expression | expression [comprehension] */
static Term *parse_item(Parser *parser, bool *is_comprehension)
{
    uint32_t offset = parser->lexer->token.offset;
    if (lexer_accept(parser->lexer, "*"))
        return term_new(parser, TERM_STARRED, offset, (Term *[]){parse_expression(parser)}, 1);
    Term *item = parse_expression(parser);
    if (!is_comprehension || !lexer_accept(parser->lexer, "for"))
        return item;
    *is_comprehension = true;
    return parse_comprehension(parser, item);
}

/* display: "[" items "]" | "(" items ")", after the opening bracket */
static Term *parse_display(Parser *parser, TermKind kind, uint32_t offset)
{
    const char *close = kind == TERM_LIST ? "]" : ")";
    TermVec items = {0};
    while (!lexer_at(parser->lexer, close)) {
        bool is_comprehension = false;
        Term *item = parse_item(parser, items.count ? NULL : &is_comprehension);
        bool is_grouped = kind == TERM_TUPLE && !items.count && item->kind != TERM_STARRED &&
                          !lexer_at(parser->lexer, ",");
        if (is_comprehension || is_grouped) {
            lexer_expect(parser->lexer, close);
            return item;
        }
        VEC_PUSH(parser->arena, &items, item);
        if (!lexer_accept(parser->lexer, ","))
            break;
    }
    lexer_expect(parser->lexer, close);
    return term_new(parser, kind, offset, items.items, items.count);
}

static Term *parse_atom(Parser *parser)
{
    Lexer *lexer = parser->lexer;
    Token token = lexer->token;
    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser, false);
    if (token.kind == TOKEN_STRING)
        return parse_strings(parser);
    if (lexer_accept(lexer, "["))
        return parse_display(parser, TERM_LIST, token.offset);
    if (lexer_accept(lexer, "("))
        return parse_display(parser, TERM_TUPLE, token.offset);
    if (lexer_accept(lexer, "None"))
        return term_constant(parser, token.offset, NONE_OBJECT);
    if (lexer_accept(lexer, "True") || lexer_accept(lexer, "False"))
        return term_constant(parser, token.offset, object_flag(token.text.data[0] == 'T'));
    if (token.kind != TOKEN_NAME || is_keyword(token.text))
        lexer_expected(lexer, "an expression");
    Term *name = term_new(parser, TERM_NAME, token.offset, NULL, 0);
    name->name = lexer_next(lexer).text;
    return name;
}

/* arguments: ([name "="] expression [comprehension] ",")* ")" */
static Term *parse_call(Parser *parser, Term *callee)
{
    Lexer *lexer = parser->lexer;
    TermVec parts = {0};
    VEC_PUSH(parser->arena, &parts, callee);
    while (!lexer_at(lexer, ")")) {
        Term *argument = parse_expression(parser);
        if (argument->kind == TERM_NAME && lexer_accept(lexer, "=")) {
            Str keyword = argument->name;
            argument = parse_expression(parser);
            argument->keyword = keyword;
        } else if (VEC_LAST(&parts)->keyword.size) {
            LEXER_FAIL(lexer, argument->offset, "a positional argument follows a named one");
        } else if (lexer_accept(lexer, "for")) {
            argument = parse_comprehension(parser, argument);
        }
        VEC_PUSH(parser->arena, &parts, argument);
        if (!lexer_accept(lexer, ","))
            break;
    }
    lexer_expect(lexer, ")");
    return term_new(parser, TERM_APPLY, callee->offset, parts.items, parts.count);
}

static Term *parse_slice_part(Parser *parser)
{
    if (lexer_at(parser->lexer, ":") || lexer_at(parser->lexer, "]"))
        return term_constant(parser, parser->lexer->token.offset, NONE_OBJECT);
    return parse_expression(parser);
}

/* subscript: expressions "]" | [start] ":" [stop] [":" [step]] "]" */
static Term *parse_subscript(Parser *parser, Term *list, uint32_t offset)
{
    Lexer *lexer = parser->lexer;
    Term *parts[4] = {list,
                      lexer_at(lexer, ":") ? parse_slice_part(parser) : parse_expressions(parser)};
    bool is_slice = lexer_accept(lexer, ":");
    if (is_slice) {
        parts[2] = parse_slice_part(parser);
        lexer_accept(lexer, ":");
        parts[3] = parse_slice_part(parser);
    }
    lexer_expect(lexer, "]");
    return term_new(parser, is_slice ? TERM_SLICE : TERM_INDEX, offset, parts, is_slice ? 4 : 2);
}

/* primary: atom ("(" arguments | "[" subscript | "." name)* */
static Term *parse_primary(Parser *parser)
{
    Lexer *lexer = parser->lexer;
    for (Term *term = parse_atom(parser);;) {
        uint32_t offset = lexer->token.offset;
        if (lexer_accept(lexer, "(")) {
            term = parse_call(parser, term);
        } else if (lexer_accept(lexer, "[")) {
            term = parse_subscript(parser, term, offset);
        } else if (lexer_accept(lexer, ".")) {
            Token name = lexer_expect_name(lexer);
            term = term_new(parser, TERM_ATTRIBUTE, name.offset, &term, 1);
            term->name = name.text;
        } else {
            return term;
        }
    }
}

static Term *parse_prefixed(Parser *parser, Level level)
{
    Lexer *lexer = parser->lexer;
    uint32_t offset = lexer->token.offset;
    if (level <= LEVEL_NOT && lexer_accept(lexer, "not"))
        return term_new(parser, TERM_NOT, offset, (Term *[]){parse_level(parser, LEVEL_NOT)}, 1);
    if (lexer_accept(lexer, "+"))
        return parse_level(parser, LEVEL_UNARY);
    if (lexer_accept(lexer, "~"))
        return term_binary(parser, OPERATOR_SUB, offset,
                           term_constant(parser, offset, object_int(EXPR_SMALL(-1))),
                           parse_level(parser, LEVEL_UNARY));
    if (!lexer_accept(lexer, "-"))
        return parse_primary(parser);
    if (lexer_at(lexer, "9223372036854775808")) /* It fits only with its sign. */
        return parse_number(parser, true);
    return term_new(parser, TERM_NEGATE, offset, (Term *[]){parse_level(parser, LEVEL_UNARY)}, 1);
}

/* comparison: operand (operator operand)+ */
static Term *parse_comparison(Parser *parser, Term *first)
{
    Lexer *lexer = parser->lexer;
    uint32_t offset = lexer->token.offset;
    TermVec chain = {0};
    VEC_PUSH(parser->arena, &chain, first);
    for (Operator op; find_operator(lexer->token.text, &op) && op >= OPERATOR_EQ;) {
        lexer_next(lexer);
        if (op == OPERATOR_NOT_IN)
            lexer_expect(lexer, "in");
        else if (op == OPERATOR_IS && lexer_accept(lexer, "not"))
            op = OPERATOR_IS_NOT;
        VEC_PUSH(parser->arena, &chain, parse_level(parser, LEVEL_BIT_OR));
        VEC_LAST(&chain)->link = op;
    }
    return term_new(parser, TERM_COMPARE, offset, chain.items, chain.count);
}

static Term *parse_level(Parser *parser, Level level)
{
    Lexer *lexer = parser->lexer;
    parser_descend(parser);
    Term *term = parse_prefixed(parser, level);
    for (;;) {
        uint32_t offset = lexer->token.offset;
        Operator op;
        if (level <= LEVEL_OR && lexer_accept(lexer, "or")) {
            term = term_pair(parser, TERM_OR, offset, term, parse_level(parser, LEVEL_AND));
        } else if (level <= LEVEL_AND && lexer_accept(lexer, "and")) {
            term = term_pair(parser, TERM_AND, offset, term, parse_level(parser, LEVEL_NOT));
        } else if (!find_operator(lexer->token.text, &op) || operators[op].level < level) {
            break;
        } else if (op >= OPERATOR_EQ) {
            term = parse_comparison(parser, term);
        } else {
            lexer_next(lexer);
            Level right = op == OPERATOR_POW ? LEVEL_UNARY : operators[op].level + 1;
            term = term_binary(parser, op, offset, term, parse_level(parser, right));
        }
    }
    parser->depth--;
    return term;
}

/* expression: disjunction ["if" disjunction "else" expression] */
Term *parse_expression(Parser *parser)
{
    Term *then = parse_level(parser, LEVEL_OR);
    uint32_t offset = parser->lexer->token.offset;
    if (!lexer_accept(parser->lexer, "if"))
        return then;
    parser_descend(parser);
    Term *condition = parse_level(parser, LEVEL_OR);
    lexer_expect(parser->lexer, "else");
    Term *otherwise = parse_expression(parser);
    parser->depth--;
    return term_new(parser, TERM_CONDITIONAL, offset, (Term *[]){then, condition, otherwise}, 3);
}

static Term *parse_tuple(Parser *parser, Term *(*parse_one)(Parser *parser))
{
    Lexer *lexer = parser->lexer;
    Term *first = parse_one(parser);
    if (!lexer_at(lexer, ",") && first->kind != TERM_STARRED)
        return first;
    TermVec items = {0};
    VEC_PUSH(parser->arena, &items, first);
    while (lexer_accept(lexer, ",") && lexer->token.kind >= TOKEN_NAME && !lexer_at(lexer, "=") &&
           !lexer_at(lexer, "in") && !lexer_at(lexer, "]"))
        VEC_PUSH(parser->arena, &items, parse_one(parser));
    return term_new(parser, TERM_TUPLE, first->offset, items.items, items.count);
}

static Term *parse_bare_item(Parser *parser)
{
    return parse_item(parser, NULL);
}

Term *parse_expressions(Parser *parser)
{
    return parse_tuple(parser, parse_bare_item);
}

Term *parse_targets(Parser *parser)
{
    parser_descend(parser);
    Term *targets = parse_tuple(parser, parse_primary);
    parser->depth--;
    lexer_expect(parser->lexer, "in");
    return targets;
}
