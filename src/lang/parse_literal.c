/* Numbers and strings. */
#include "lang/parser.h"

#include "base/number.h"

#include <errno.h>
#include <stdlib.h>

Term *parse_number(Parser *parser, bool is_negative)
{
    Token token = lexer_next(parser->lexer);
    Text digits = {.arena = parser->arena};
    text_add(&digits, is_negative ? "-" : "");
    for (size_t i = 0; i < token.text.size; i++)
        if (token.text.data[i] != '_')
            text_char(&digits, token.text.data[i]);
    Str text = text_view(&digits);
    bool is_hex = strpbrk(text.data, "xX");

    Term *term = term_new(parser, TERM_INT, token.offset, NULL, 0);
    char *end;
    errno = 0;
    term->integer = strtoll(text.data, &end, is_hex ? 16 : 10);
    if (!*end && errno)
        LEXER_FAIL(parser->lexer, token.offset, "this integer does not fit in 64 bits");
    if (*end) {
        term->kind = TERM_FLOAT;
        if (is_hex || !number_parse_float(text, &term->real))
            LEXER_FAIL(parser->lexer, token.offset, "`%.*s` is not a decimal or hexadecimal number",
                       STR_ARG(token.text));
    }
    return term;
}

/* Adds the escape at `at`, and returns the position of its last byte. */
static size_t add_escape(Text *text, Str body, size_t at)
{
    char c = body.data[++at];
    if (c == '\r' && at + 1 < body.size && body.data[at + 1] == '\n')
        return at + 1;
    if (c == 'n' || c == 't')
        text_char(text, c == 'n' ? '\n' : '\t');
    else if (c == '\\' || c == '"' || c == '\'')
        text_char(text, c);
    else if (c != '\n')
        text_str(text, str_slice(body, at - 1, at + 1));
    return at;
}

typedef struct {
    TermVec pieces;
    Text text; /* Since the last piece. */
    uint32_t offset;
} Pieces;

static void end_text(Parser *parser, Pieces *pieces)
{
    Object text = object_string(text_view(&pieces->text));
    VEC_PUSH(parser->arena, &pieces->pieces, term_constant(parser, pieces->offset, text));
    pieces->text = (Text){.arena = parser->arena};
}

/* Reads the field of an f-string whose brace is at `at`, and returns where it closes. */
static size_t add_field(Parser *parser, Pieces *pieces, Str body, size_t at)
{
    const Source *source = parser->lexer->source;
    size_t base = (size_t)(body.data - source->text.data);
    size_t close = at + str_find(str_slice(body, at, body.size), '}');
    if (close == body.size)
        LEXER_FAIL(parser->lexer, base + at, "this brace is never closed");
    end_text(parser, pieces);

    Lexer lexer;
    Parser inner = *parser;
    inner.lexer = &lexer;
    lexer_start_inline(&lexer, parser->lexer->context, source, base + at + 1, base + close + 1);
    VEC_PUSH(parser->arena, &pieces->pieces, parse_expression(&inner));
    if (lexer.token.kind != TOKEN_SYMBOL || !strchr("}:!=", lexer.token.text.data[0]))
        lexer_expected(&lexer, "`}`");
    return close;
}

static bool has_prefix(Token token, char letter)
{
    for (const char *c = token.text.data; char_is_word(*c); c++)
        if ((*c | 0x20) == letter)
            return true;
    return false;
}

Term *parse_strings(Parser *parser)
{
    Pieces pieces = {.text = {.arena = parser->arena}, .offset = parser->lexer->token.offset};
    while (parser->lexer->token.kind == TOKEN_STRING) {
        Token token = lexer_next(parser->lexer);
        bool is_raw = has_prefix(token, 'r'), has_fields = has_prefix(token, 'f');
        Str body = string_body(token);
        for (size_t at = 0; at < body.size; at++) {
            char c = body.data[at];
            bool is_brace = has_fields && (c == '{' || c == '}');
            if (c == '\\' && !is_raw && at + 1 < body.size)
                at = add_escape(&pieces.text, body, at);
            else if (is_brace && at + 1 < body.size && body.data[at + 1] == c)
                text_char(&pieces.text, body.data[at++]);
            else if (is_brace && c == '{')
                at = add_field(parser, &pieces, body, at);
            else if (c != '\r')
                text_char(&pieces.text, c);
        }
    }
    end_text(parser, &pieces);
    if (pieces.pieces.count == 1)
        return pieces.pieces.items[0];
    return term_new(parser, TERM_FORMAT, pieces.offset, pieces.pieces.items, pieces.pieces.count);
}
