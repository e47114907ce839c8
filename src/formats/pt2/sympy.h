/* SymPy's expressions, as a .pt2 records them, in the syntax of sym/parse.h. */
#ifndef SHAPEC_FORMATS_PT2_SYMPY_H
#define SHAPEC_FORMATS_PT2_SYMPY_H

#include "base/text.h"

/* Takes both `Add(Symbol('s0', integer=True), Integer(1))` and `Max(s0 + 1, 2)`. Gives an empty
 * text for what has no integer meaning. */
Str sympy_translate(Arena *arena, Str text);

/* Takes a name, a number or else one byte off a text that is not empty. */
Str sympy_take_token(Str *text);
/* Whether the text can name a symbol in such an expression. */
bool sympy_is_name(Str text);

#endif
