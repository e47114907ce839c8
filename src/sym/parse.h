/* Reads expressions and conditions in Python's integer syntax. */
#ifndef SHAPEC_SYM_PARSE_H
#define SHAPEC_SYM_PARSE_H

#include "sym/expr.h"

/* Gives the meaning of a name, or EXPR_UNKNOWN if it has none. May itself fail. */
typedef Expr (*NameResolver)(void *user, Str name);

/* Fails with ERROR_USAGE and a caret. A NULL resolver accepts the symbols that exist, and lists
 * them for any other name. */
Expr expr_parse(Sym *sym, Str text, NameResolver resolve, void *user);

/* Whether the text is well formed, without resolving a name or failing on its syntax. */
bool expr_is_parsable(Sym *sym, Str text);

#endif
