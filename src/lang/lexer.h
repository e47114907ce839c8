/* Python's tokens, one at a time. */
#ifndef SHAPEC_LANG_LEXER_H
#define SHAPEC_LANG_LEXER_H

#include "base/limits.h"
#include "base/source.h"

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_NAME, /* Keywords too. */
    TOKEN_NUMBER,
    TOKEN_STRING, /* With its prefix and quotes. */
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    uint32_t offset;
    Str text;
} Token;

typedef struct {
    Context *context;
    const Source *source;
    const char *text; /* The source's, which must be terminated. */
    Token token;
    size_t position, end;
    size_t previous_end; /* Of the token before this one. */
    int bracket_depth, indent_depth;
    bool at_line_start;
    uint32_t outer_bracket;
    Str indents[LIMIT_NESTING + 1];
} Lexer;

/* Reads the first token of the statements in from..to. */
void lexer_start(Lexer *lexer, Context *context, const Source *source, size_t from, size_t to);
/* The same for an expression, in which lines do not matter. */
void lexer_start_inline(Lexer *lexer, Context *context, const Source *source, size_t from,
                        size_t to);
Token lexer_next(Lexer *lexer); /* Advances, and gives the token that was current. */

/* Whether the token is this word or symbol. */
static inline bool lexer_at(const Lexer *lexer, const char *text)
{
    return lexer->token.text.size && lexer->token.text.data[0] == text[0] &&
           str_is(lexer->token.text, text);
}

static inline bool lexer_accept(Lexer *lexer, const char *text)
{
    if (!lexer_at(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}

void lexer_expect(Lexer *lexer, const char *text);
Token lexer_expect_name(Lexer *lexer); /* Not a keyword. */
void lexer_expect_newline(Lexer *lexer);
bool is_keyword(Str word);

/* What is between a string token's quotes, with its escapes as written. */
Str string_body(Token token);

/* Fails at the token. If that starts a construct outside the subset, says so instead. */
_Noreturn void lexer_expected(const Lexer *lexer, const char *what);

#define LEXER_FAIL(lexer, offset, ...)                                                             \
    source_fail((lexer)->context, ERROR_MALFORMED, (lexer)->source, offset, __VA_ARGS__)

#endif
