/* From tokens to the syntax tree. */
#ifndef SHAPEC_LANG_PARSER_H
#define SHAPEC_LANG_PARSER_H

#include "lang/lexer.h"
#include "lang/syntax.h"

Code *parse_routine(Arena *arena, const Routine *routine);

/* The rest is shared by the parser's files. */

typedef struct {
    Lexer *lexer;
    Arena *arena;
    Code *code;
    int depth, loop_depth;
} Parser;

Term *parse_expression(Parser *parser);
Term *parse_expressions(Parser *parser); /* Several make a tuple. */
Term *parse_targets(Parser *parser);     /* Of a `for`, up to its `in`. */
Term *parse_number(Parser *parser, bool is_negative);
Term *parse_strings(Parser *parser);
bool parse_update_operator(Parser *parser, Operator *op); /* `+=` and its kin. */

Term *term_new(Parser *parser, TermKind kind, uint32_t offset, Term *const *operands, size_t count);
Term *term_constant(Parser *parser, uint32_t offset, Object constant);
/* Counts one more level of nesting. The caller decrements the count afterwards. */
void parser_descend(Parser *parser);

#endif
