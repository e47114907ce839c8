#include "lang/lexer.h"

#include "base/text.h"

static const struct {
    const char *start, *construct;
} unsupported[] = {
    {"class", "a class"},
    {"def", "a nested function"},
    {"lambda", "a lambda"},
    {"try", "`try`"},
    {"with", "`with`"},
    {"global", "`global`"},
    {"nonlocal", "`nonlocal`"},
    {"yield", "`yield`"},
    {"async", "`async`"},
    {"await", "`await`"},
    {"import", "an import inside a function"},
    {"from", "`from` in this place"},
    {"{", "a dictionary or set"},
    {":=", "an assignment expression"},
    {"@", "the `@` operator"},
    {"*", "a starred argument or target"},
    {"**", "a starred argument or target"},
    {"...", "an ellipsis"},
};

bool is_keyword(Str word)
{
    static const char *const by_length[] = {
        "",
        "",
        "as if in is or ",
        "and def del for not try ",
        "None True elif else from pass with ",
        "False async await break class raise while yield ",
        "assert except global import lambda return ",
        "finally ",
        "continue nonlocal ",
    };
    if (word.size >= COUNT_OF(by_length))
        return false;
    for (const char *keyword = by_length[word.size]; *keyword; keyword += word.size + 1)
        if (*keyword == word.data[0] && memcmp(keyword, word.data, word.size) == 0)
            return true;
    return false;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f';
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static size_t after_line_end(const Lexer *lexer, size_t at)
{
    return at + (lexer->text[at] == '\r' && lexer->text[at + 1] == '\n' ? 2 : 1);
}

/* Skips blanks, comments, and line ends that do not end a statement. */
static inline size_t skip_space(const Lexer *lexer, size_t at)
{
    for (;;) {
        char c = lexer->text[at];
        if (c > '#' && c != '\\')
            return at;
        if (is_blank(c) || (is_line_end(c) && lexer->bracket_depth)) {
            at++;
        } else if (c == '\\' && is_line_end(lexer->text[at + 1])) {
            at = after_line_end(lexer, at + 1);
        } else if (c == '#') {
            const char *end = memchr(lexer->text + at, '\n', lexer->end - at);
            at = end ? (size_t)(end - lexer->text) : lexer->end;
        } else {
            return at;
        }
    }
}

static void emit(Lexer *lexer, TokenKind kind, size_t from, size_t to)
{
    lexer->token = (Token){kind, (uint32_t)from, {lexer->text + from, to - from}};
}

/* Indents are compared as text, so that a tab never has to equal some number of spaces. */
static bool read_indent(Lexer *lexer)
{
    size_t first = skip_space(lexer, lexer->position);
    while (is_line_end(lexer->text[first])) {
        lexer->position = first + 1;
        first = skip_space(lexer, lexer->position);
    }
    Str indent = str_slice(lexer->source->text, lexer->position, first < lexer->end ? first : 0);
    Str current = lexer->indents[lexer->indent_depth];
    if (str_equal(indent, current)) {
        lexer->at_line_start = false;
        return false;
    }
    if (str_starts_with(indent, current)) {
        if (lexer->indent_depth == LIMIT_NESTING)
            source_fail(lexer->context, ERROR_LIMIT, lexer->source, first,
                        "blocks nest more than %d deep", LIMIT_NESTING);
        lexer->indents[++lexer->indent_depth] = indent;
        emit(lexer, TOKEN_INDENT, first, first);
        return true;
    }
    if (!str_starts_with(current, indent))
        LEXER_FAIL(lexer, first, "the indentation mixes tabs and spaces unlike the lines above");
    if (indent.size > lexer->indents[--lexer->indent_depth].size)
        LEXER_FAIL(lexer, first, "the indentation matches no enclosing block");
    emit(lexer, TOKEN_DEDENT, first, first);
    return true;
}

static size_t string_end(const Lexer *lexer, size_t start)
{
    char quote = lexer->text[start];
    bool is_long = lexer->text[start + 1] == quote && lexer->text[start + 2] == quote;
    for (size_t at = start + (is_long ? 3 : 1); at < lexer->end;) {
        at += strcspn(lexer->text + at, "\"'\\\n");
        if (at >= lexer->end)
            break;
        char c = lexer->text[at++];
        if (c == '\\')
            at = after_line_end(lexer, at);
        else if (is_line_end(c) && !is_long)
            break;
        else if (c == quote && !is_long)
            return at;
        else if (c == quote && lexer->text[at] == quote && lexer->text[at + 1] == quote)
            return at + 2;
    }
    LEXER_FAIL(lexer, start, "this string is never closed");
}

Str string_body(Token token)
{
    size_t from = 0;
    while (!is_quote(token.text.data[from]))
        from++;
    const char *quote = token.text.data + from;
    size_t width = token.text.size - from >= 6 && quote[1] == *quote ? 3 : 1;
    return (Str){quote + width, token.text.size - from - 2 * width};
}

static size_t number_end(const Lexer *lexer, size_t at)
{
    bool is_hex = (lexer->text[at + 1] | 0x20) == 'x';
    for (;; at++) {
        char c = lexer->text[at];
        bool is_sign = (c == '+' || c == '-') && !is_hex && (lexer->text[at - 1] | 0x20) == 'e';
        if (!char_is_word(c) && c != '.' && !is_sign)
            return at;
    }
}

static size_t symbol_end(Lexer *lexer, size_t at)
{
    char c = lexer->text[at], next = lexer->text[at + 1];
    switch (c) {
    case '(':
    case '[':
    case '{':
        if (!lexer->bracket_depth++)
            lexer->outer_bracket = (uint32_t)at;
        return at + 1;
    case ')':
    case ']':
    case '}':
        lexer->bracket_depth -= lexer->bracket_depth > 0;
        return at + 1;
    case ',':
    case ';':
    case '~':
        return at + 1;
    case '.':
        return at + (next == '.' && lexer->text[at + 2] == '.' ? 3 : 1);
    default:
        break;
    }
    if (c != ':' && c != '=' && (!c || !strchr("+-*/%&|^<>!@", c)))
        LEXER_FAIL(lexer, at, "this character may appear only in a comment or a string");
    if (c == '-' && next == '>')
        return at + 2;
    at += next == c && strchr("*/<>", c) ? 2 : 1;
    return at + (lexer->text[at] == '=');
}

static bool is_string_prefix(const Lexer *lexer, size_t from, size_t to)
{
    for (size_t at = from; at < to; at++)
        if (!strchr("rfu", lexer->text[at] | 0x20))
            return false;
    return to - from <= 2;
}

static void read_token(Lexer *lexer)
{
    if (lexer->at_line_start && read_indent(lexer))
        return;
    const char *text = lexer->text;
    size_t from = skip_space(lexer, lexer->position), to = from;
    char c = text[from];
    if (from >= lexer->end || is_line_end(c)) {
        if (lexer->bracket_depth)
            LEXER_FAIL(lexer, lexer->outer_bracket, "this bracket is never closed");
        bool ends_line = lexer->token.kind >= TOKEN_NAME;
        emit(lexer, ends_line ? TOKEN_NEWLINE : TOKEN_END, from, from);
        lexer->position = from + (from < lexer->end);
        lexer->at_line_start = ends_line;
        return;
    }
    TokenKind kind = TOKEN_NUMBER;
    if (char_is_digit(c) || (c == '.' && char_is_digit(lexer->text[from + 1]))) {
        to = number_end(lexer, from);
    } else {
        while (char_is_word(text[to]))
            to++;
        if (is_quote(text[to]) && is_string_prefix(lexer, from, to)) {
            kind = TOKEN_STRING;
            to = string_end(lexer, to);
        } else if (to > from) {
            kind = TOKEN_NAME;
        } else {
            kind = TOKEN_SYMBOL;
            to = symbol_end(lexer, from);
        }
    }
    emit(lexer, kind, from, to);
    lexer->position = to;
}

static void start(Lexer *lexer, Context *context, const Source *source, size_t from, size_t to,
                  bool is_inline)
{
    lexer->context = context;
    lexer->source = source;
    lexer->text = source->text.data;
    lexer->token = (Token){.kind = TOKEN_NEWLINE};
    lexer->position = lexer->previous_end = from;
    lexer->end = to;
    lexer->bracket_depth = is_inline;
    lexer->outer_bracket = (uint32_t)from - is_inline;
    lexer->indent_depth = 0;
    lexer->at_line_start = !is_inline;
    lexer->indents[0] = STR("");
    read_token(lexer);
}

void lexer_start(Lexer *lexer, Context *context, const Source *source, size_t from, size_t to)
{
    start(lexer, context, source, from, to, false);
}

void lexer_start_inline(Lexer *lexer, Context *context, const Source *source, size_t from,
                        size_t to)
{
    start(lexer, context, source, from, to, true);
}

Token lexer_next(Lexer *lexer)
{
    Token left = lexer->token;
    lexer->previous_end = left.offset + left.text.size;
    read_token(lexer);
    return left;
}

void lexer_expected(const Lexer *lexer, const char *what)
{
    static const char *const layout[] = {"the end of the file", "the end of the line",
                                         "an indented line", "the end of the block"};
    Token token = lexer->token;
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (lexer_at(lexer, unsupported[i].start))
            LEXER_FAIL(lexer, token.offset, "%s is outside the subset of Python that rules use",
                       unsupported[i].construct);
    if (token.kind < TOKEN_NAME)
        LEXER_FAIL(lexer, token.offset, "expected %s, not %s", what, layout[token.kind]);
    if (token.kind == TOKEN_STRING)
        LEXER_FAIL(lexer, token.offset, "expected %s, not a string", what);
    LEXER_FAIL(lexer, token.offset, "expected %s, not `%.*s`", what, STR_ARG(token.text));
}

void lexer_expect(Lexer *lexer, const char *text)
{
    if (!lexer_accept(lexer, text))
        lexer_expected(lexer, arena_format(&lexer->context->scratch, "`%s`", text).data);
}

Token lexer_expect_name(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_NAME || is_keyword(lexer->token.text))
        lexer_expected(lexer, "a name");
    return lexer_next(lexer);
}

void lexer_expect_newline(Lexer *lexer)
{
    if (lexer->token.kind != TOKEN_NEWLINE)
        lexer_expected(lexer, "the end of the line");
    lexer_next(lexer);
}
