/* Sizes and conditions as a table of operations, which the report's script evaluates. */
#ifndef SHAPEC_REPORT_FORMULAS_H
#define SHAPEC_REPORT_FORMULAS_H

#include "base/strmap.h"
#include "base/vec.h"
#include "report/json.h"

typedef struct {
    Str text;
    uint32_t row;
} NamedFormula;

/* Start it with the first two members. */
typedef struct {
    Arena *arena;
    Sym *sym;
    VEC(Expr) rows; /* Each follows its operands. */
    Table index;
    VEC(NamedFormula) named;
    StrMap texts;
} Formulas;

/* Lets the script find `expr` by the text that the page shows for it. Ignores an unknown one. */
void formulas_add(Formulas *formulas, Str text, Expr expr);
void formulas_add_size(Formulas *formulas, Expr size); /* By the text that json_size gives it. */
/* Writes the members `formulas` and `formula_rows`. */
void formulas_write(Json *json, const Formulas *formulas);

#endif
