/* A cursor over TorchScript text. Each function first skips blanks and comments. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_SCANNER_H
#define SHAPEC_FORMATS_TORCHSCRIPT_SCANNER_H

#include "base/source.h"

typedef struct {
    Arena *arena;
    Source source;
    size_t at;
    int depth;
} Scanner;

/* Starts after a byte order mark. */
Scanner scan_begin(Arena *arena, Source source);

size_t scan_position(Scanner *scanner); /* Of the next token. */
char scan_peek(Scanner *scanner);       /* 0 at the end. */
bool scan_take(Scanner *scanner, const char *token);
void scan_expect(Scanner *scanner, const char *token);
/* For `while (scan_next_item(...))` after an opening bracket: takes a comma, or `close`. */
bool scan_next_item(Scanner *scanner, const char *close, size_t items_so_far);

/* Letters, digits, underscores and the bytes of `extra`. May be empty. */
Str scan_word(Scanner *scanner, const char *extra);
/* Between quotes, with escapes as they are written. */
Str scan_string(Scanner *scanner);
/* Everything up to a comma or a closing bracket that is outside brackets and strings. */
Str scan_balanced(Scanner *scanner);
void scan_skip_line(Scanner *scanner); /* From the cursor itself, up to the line's end. */

static inline Str scan_since(const Scanner *scanner, size_t start)
{
    return str_trim(str_slice(scanner->source.text, start, scanner->at));
}

/* Around each recursion. */
void scan_enter(Scanner *scanner);
void scan_leave(Scanner *scanner);

#define SCAN_FAIL(scanner, offset, ...)                                                            \
    source_fail((scanner)->arena->context, ERROR_MALFORMED, &(scanner)->source, offset, __VA_ARGS__)
/* "expected WHAT", at the next token. */
_Noreturn void scan_fail_expecting(Scanner *scanner, const char *what);

#endif
