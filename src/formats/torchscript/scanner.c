#include "formats/torchscript/scanner.h"

#include "base/limits.h"
#include "base/text.h"

static Str rest_of(const Scanner *scanner)
{
    return str_slice(scanner->source.text, scanner->at, scanner->source.text.size);
}

Scanner scan_begin(Arena *arena, Source source)
{
    str_take_prefix(&source.text, "\xEF\xBB\xBF");
    return (Scanner){.arena = arena, .source = source};
}

void scan_skip_line(Scanner *scanner)
{
    Str text = scanner->source.text;
    while (scanner->at < text.size && text.data[scanner->at] != '\n' &&
           text.data[scanner->at] != '\r')
        scanner->at++;
}

size_t scan_position(Scanner *scanner)
{
    Str text = scanner->source.text;
    while (scanner->at < text.size) {
        if (text.data[scanner->at] == '#')
            scan_skip_line(scanner);
        else if (char_is_space(text.data[scanner->at]))
            scanner->at++;
        else
            break;
    }
    return scanner->at;
}

char scan_peek(Scanner *scanner)
{
    Str text = scanner->source.text;
    return (char)(scan_position(scanner) < text.size ? text.data[scanner->at] : 0);
}

bool scan_take(Scanner *scanner, const char *token)
{
    if (scan_peek(scanner) != token[0] || !str_starts_with(rest_of(scanner), str_of(token)))
        return false;
    scanner->at += strlen(token);
    return true;
}

void scan_fail_expecting(Scanner *scanner, const char *what)
{
    Str text = scanner->source.text;
    if (scan_position(scanner) < text.size)
        SCAN_FAIL(scanner, scanner->at, "expected %s", what);
    while (text.size && char_is_space(text.data[text.size - 1]))
        text.size--;
    SCAN_FAIL(scanner, text.size, "the text ends here, but expected %s", what);
}

void scan_expect(Scanner *scanner, const char *token)
{
    if (!scan_take(scanner, token))
        scan_fail_expecting(scanner, arena_format(scanner->arena, "\"%s\"", token).data);
}

bool scan_next_item(Scanner *scanner, const char *close, size_t items_so_far)
{
    if (scan_take(scanner, close))
        return false;
    if (items_so_far && !scan_take(scanner, ","))
        scan_fail_expecting(scanner, arena_format(scanner->arena, "\",\" or \"%s\"", close).data);
    return true;
}

Str scan_word(Scanner *scanner, const char *extra)
{
    Str text = scanner->source.text;
    size_t start = scan_position(scanner), at = start;
    while (at < text.size &&
           (char_is_word(text.data[at]) || (text.data[at] && strchr(extra, text.data[at]))))
        at++;
    scanner->at = at;
    return str_slice(text, start, at);
}

Str scan_string(Scanner *scanner)
{
    scan_expect(scanner, "\"");
    Str text = scanner->source.text;
    size_t start = scanner->at, at = start;
    while (at < text.size && text.data[at] != '"' && text.data[at] != '\n')
        at += text.data[at] == '\\' ? 2 : 1;
    if (at >= text.size || text.data[at] != '"')
        SCAN_FAIL(scanner, start - 1, "this string is never closed");
    scanner->at = at + 1;
    return str_slice(text, start, at);
}

Str scan_balanced(Scanner *scanner)
{
    size_t start = scan_position(scanner);
    for (size_t depth = 0;;) {
        char next = scan_peek(scanner);
        bool closes = next == ')' || next == ']' || next == '}';
        if (!next)
            SCAN_FAIL(scanner, start, "a bracket before or after this is never closed");
        if (!depth && (closes || next == ','))
            return scan_since(scanner, start);
        depth += next == '(' || next == '[' || next == '{';
        depth -= closes;
        if (next == '"')
            scan_string(scanner);
        else
            scanner->at++;
    }
}

void scan_enter(Scanner *scanner)
{
    if (++scanner->depth > LIMIT_NESTING)
        source_fail(scanner->arena->context, ERROR_LIMIT, &scanner->source, scan_position(scanner),
                    "blocks and types are nested more than %d deep", LIMIT_NESTING);
}

void scan_leave(Scanner *scanner)
{
    scanner->depth--;
}
