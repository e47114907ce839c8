/* Functions and their statements. */
#include "lang/parser.h"

enum { MOST_LOCALS = 1000 };

static Local *find_local(const Code *code, Str name)
{
    for (uint32_t i = 0; i < code->locals.count; i++)
        if (str_equal(code->locals.items[i].name, name))
            return &code->locals.items[i];
    return NULL;
}

static Local *add_local(Parser *parser, Str name, uint32_t offset)
{
    if (parser->code->locals.count == MOST_LOCALS)
        source_fail(parser->lexer->context, ERROR_LIMIT, parser->lexer->source, offset,
                    "a function has more than %d variables", MOST_LOCALS);
    VEC_PUSH(parser->arena, &parser->code->locals, {.name = name, .offset = offset});
    return &VEC_LAST(&parser->code->locals);
}

/* As in Python, a name that a function assigns anywhere is local to all of it. */
static Term *declare_targets(Parser *parser, Term *target)
{
    if (target->kind == TERM_NAME) {
        Local *local = find_local(parser->code, target->name);
        (local ? local : add_local(parser, target->name, target->offset))->assignments++;
    } else if (target->kind == TERM_TUPLE || target->kind == TERM_LIST) {
        for (uint32_t i = 0; i < target->count; i++)
            declare_targets(parser, target->operands[i]);
    }
    return target;
}

static Statement *statement_new(Parser *parser, StatementKind kind, uint32_t offset)
{
    Statement *statement = NEW(parser->arena, Statement);
    statement->kind = kind;
    statement->offset = offset;
    return statement;
}

static Statement *return_statement(Parser *parser, uint32_t offset, Term *value)
{
    Statement *statement = statement_new(parser, STATEMENT_RETURN, offset);
    statement->value = value;
    return statement;
}

static bool at_statement_end(const Lexer *lexer)
{
    return lexer->token.kind == TOKEN_NEWLINE || lexer_at(lexer, ";");
}

/* Without a message of its own, a check is described by its source text. */
static Term *source_since(Parser *parser, uint32_t offset)
{
    const Lexer *lexer = parser->lexer;
    Str text = str_slice(lexer->source->text, offset, lexer->previous_end);
    Text line = {.arena = parser->arena};
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > ' ' || (unsigned char)text.data[i - 1] > ' ')
            text_char(&line, (unsigned char)text.data[i] > ' ' ? text.data[i] : ' ');
    return term_constant(parser, offset, object_string(text_view(&line)));
}

/* "assert" expression ["," message] */
static Statement *parse_assert(Parser *parser, uint32_t offset)
{
    Statement *statement = statement_new(parser, STATEMENT_ASSERT, offset);
    statement->value = parse_expression(parser);
    statement->extra =
        lexer_accept(parser->lexer, ",") ? parse_expression(parser) : source_since(parser, offset);
    return statement;
}

/* "raise" name ["(" [message] ")"] */
static Statement *parse_raise(Parser *parser, uint32_t offset)
{
    Statement *statement = statement_new(parser, STATEMENT_ASSERT, offset);
    statement->value = term_constant(parser, offset, object_flag(false));
    lexer_expect_name(parser->lexer);
    if (lexer_accept(parser->lexer, "(") && !lexer_accept(parser->lexer, ")")) {
        statement->extra = parse_expression(parser);
        lexer_accept(parser->lexer, ",");
        lexer_expect(parser->lexer, ")");
    } else {
        statement->extra = source_since(parser, offset);
    }
    return statement;
}

/* expressions [[":" annotation] "=" expressions | operator "=" expressions] */
static Statement *parse_assignment(Parser *parser, uint32_t offset)
{
    Lexer *lexer = parser->lexer;
    Statement *statement = statement_new(parser, STATEMENT_ASSIGN, offset);
    Term *first = parse_expressions(parser);
    if (first->kind == TERM_NAME && lexer_accept(lexer, ":")) {
        statement->extra = parse_expression(parser);
        if (at_statement_end(lexer))
            return NULL;
        lexer_expect(lexer, "=");
    } else if (parse_update_operator(parser, &statement->op)) {
        statement->kind = STATEMENT_UPDATE;
    } else if (!lexer_accept(lexer, "=")) {
        statement->kind = STATEMENT_EVALUATE;
        statement->value = first;
        return first->kind == TERM_CONSTANT ? NULL : statement;
    }
    statement->target = declare_targets(parser, first);
    statement->value = parse_expressions(parser);
    if (lexer_at(lexer, "="))
        LEXER_FAIL(lexer, lexer->token.offset,
                   "a chain of assignments is outside the subset of Python that rules use");
    return statement;
}

/* NULL for one that does nothing. */
static Statement *parse_simple(Parser *parser)
{
    Lexer *lexer = parser->lexer;
    Token first = lexer->token;
    if (lexer_accept(lexer, "pass"))
        return NULL;
    if (lexer_accept(lexer, "return"))
        return return_statement(parser, first.offset,
                                at_statement_end(lexer)
                                    ? term_constant(parser, first.offset, NONE_OBJECT)
                                    : parse_expressions(parser));
    if (lexer_accept(lexer, "assert"))
        return parse_assert(parser, first.offset);
    if (lexer_accept(lexer, "raise"))
        return parse_raise(parser, first.offset);
    if (lexer_accept(lexer, "break") || lexer_accept(lexer, "continue")) {
        if (!parser->loop_depth)
            LEXER_FAIL(lexer, first.offset, "`%.*s` is outside a loop", STR_ARG(first.text));
        return statement_new(
            parser, first.text.data[0] == 'b' ? STATEMENT_BREAK : STATEMENT_CONTINUE, first.offset);
    }
    if (!lexer_accept(lexer, "del"))
        return parse_assignment(parser, first.offset);
    Statement *statement = statement_new(parser, STATEMENT_DELETE, first.offset);
    statement->target = parse_expression(parser);
    return statement;
}

/* These take the end of a chain of statements, and return its new end. */

static Statement **append(Statement **end, Statement *statement)
{
    *end = statement;
    return statement ? &statement->next : end;
}

/* line: simple (";" simple)* NEWLINE */
static Statement **parse_line(Parser *parser, Statement **end)
{
    do
        end = append(end, parse_simple(parser));
    while (lexer_accept(parser->lexer, ";") && parser->lexer->token.kind != TOKEN_NEWLINE);
    lexer_expect_newline(parser->lexer);
    return end;
}

static Statement **parse_statement(Parser *parser, Statement **end);

/* block: ":" (line | NEWLINE INDENT statement+ DEDENT) */
static Statement **parse_block(Parser *parser, Statement **end)
{
    Lexer *lexer = parser->lexer;
    lexer_expect(lexer, ":");
    if (lexer->token.kind != TOKEN_NEWLINE)
        return parse_line(parser, end);
    lexer_next(lexer);
    if (lexer->token.kind != TOKEN_INDENT)
        LEXER_FAIL(lexer, lexer->token.offset, "expected an indented block");
    for (lexer_next(lexer); lexer->token.kind != TOKEN_DEDENT;)
        end = parse_statement(parser, end);
    lexer_next(lexer);
    return end;
}

/* if: ("if" | "elif") expression block [if | "else" block] */
static Statement *parse_if(Parser *parser)
{
    parser_descend(parser);
    Statement *statement = statement_new(parser, STATEMENT_IF, lexer_next(parser->lexer).offset);
    statement->value = parse_expression(parser);
    parse_block(parser, &statement->body);
    if (lexer_at(parser->lexer, "elif"))
        statement->otherwise = parse_if(parser);
    else if (lexer_accept(parser->lexer, "else"))
        parse_block(parser, &statement->otherwise);
    parser->depth--;
    return statement;
}

/* loop: ("for" targets "in" expressions | "while" expression) block */
static Statement *parse_loop(Parser *parser, StatementKind kind)
{
    Lexer *lexer = parser->lexer;
    Statement *statement = statement_new(parser, kind, lexer_next(lexer).offset);
    if (kind == STATEMENT_FOR)
        statement->target = declare_targets(parser, parse_targets(parser));
    statement->value = parse_expressions(parser);
    parser->loop_depth++;
    parse_block(parser, &statement->body);
    parser->loop_depth--;
    if (lexer_at(lexer, "else"))
        LEXER_FAIL(lexer, lexer->token.offset,
                   "`else` after a loop is outside the subset of Python that rules use");
    return statement;
}

static Statement **parse_statement(Parser *parser, Statement **end)
{
    if (lexer_at(parser->lexer, "if"))
        return append(end, parse_if(parser));
    if (lexer_at(parser->lexer, "for"))
        return append(end, parse_loop(parser, STATEMENT_FOR));
    if (lexer_at(parser->lexer, "while"))
        return append(end, parse_loop(parser, STATEMENT_WHILE));
    return parse_line(parser, end);
}

/* parameter: name [":" annotation] ["=" default] */
static void parse_parameter(Parser *parser)
{
    Lexer *lexer = parser->lexer;
    Token name = lexer_expect_name(lexer);
    if (find_local(parser->code, name.text))
        LEXER_FAIL(lexer, name.offset, "there are two parameters called `%.*s`",
                   STR_ARG(name.text));
    Local *local = add_local(parser, name.text, name.offset);
    if (lexer_accept(lexer, ":"))
        local->annotation = parse_expression(parser);
    if (lexer_accept(lexer, "="))
        local->fallback = parse_expression(parser);
}

/* signature: "(" ((parameter | "*") ",")* ")" ["->" annotation] */
static void parse_signature(Parser *parser, bool is_builtin)
{
    Lexer *lexer = parser->lexer;
    Code *code = parser->code;
    bool by_name_only = false;
    lexer_expect(lexer, "(");
    while (!lexer_at(lexer, ")")) {
        uint32_t offset = lexer->token.offset;
        if (lexer_accept(lexer, "*")) {
            by_name_only = lexer_accept(lexer, ",");
            code->is_variadic = !by_name_only;
            if (code->is_variadic && !is_builtin)
                LEXER_FAIL(lexer, offset, "`*args` is outside the subset of Python that rules use");
        }
        parse_parameter(parser);
        code->positional_count += !by_name_only;
        if (!lexer_accept(lexer, ","))
            break;
    }
    code->parameter_count = code->locals.count;
    lexer_expect(lexer, ")");
    if (lexer_accept(lexer, "->"))
        code->result_annotation = parse_expression(parser);
}

/* A routine's offset is that of its name, or for a built-in that of its bracket. */
Code *parse_routine(Arena *arena, const Routine *routine)
{
    Lexer lexer;
    lexer_start(&lexer, arena->context, routine->source, routine->offset,
                routine->source->text.size);
    Code *code = NEW(arena, Code);
    Parser parser = {.lexer = &lexer, .arena = arena, .code = code};
    if (routine->builtin) {
        parse_signature(&parser, true);
        return code;
    }
    lexer_next(&lexer);
    if (routine->is_constant) {
        if (lexer_accept(&lexer, ":"))
            code->result_annotation = parse_expression(&parser);
        lexer_expect(&lexer, "=");
        code->body = return_statement(&parser, routine->offset, parse_expressions(&parser));
        lexer_expect_newline(&lexer);
        return code;
    }
    parse_signature(&parser, false);
    parse_block(&parser, &code->body);
    return code;
}
