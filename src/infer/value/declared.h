/* Abstract values from declared types. */
#ifndef SHAPEC_INFER_VALUE_DECLARED_H
#define SHAPEC_INFER_VALUE_DECLARED_H

#include "infer/value/abstract.h"

/* Whether a dimension's text only says that the size is open: nothing, `?`, `*`, `None`, `unk`. */
bool is_placeholder(Str text);
/* Whether a dimension's text is one symbol's name: `batch`, `batch size`, `a.b[0]`. It is not if it
 * is an expression, a number or a placeholder. */
bool is_symbol_name(Sym *sym, Str text);

typedef struct {
    /* The size on an axis, or with `axis` -1 the value of a scalar. `size` may be NULL. `is_shared`
     * is false in a list or map, where each member may have another. */
    Expr (*read)(void *user, const DeclaredSize *size, int axis, bool is_shared);
    void *user;
} SizeReader;

/* With a NULL `reader.read`, ranks are unknown. */
const Abstract *abstract_of_declaration(Pool *pool, const Type *type, SizeReader reader);

#endif
