/* TorchScript's spelling of attribute values. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_CONSTANTS_H
#define SHAPEC_FORMATS_TORCHSCRIPT_CONSTANTS_H

#include "formats/torchscript/scanner.h"
#include "ir/literal.h"

/* The type decides what the text means. What shapec does not read is LITERAL_OTHER. A string keeps
 * its escapes. */
Literal script_read_literal(Scanner *scanner, const Type *type);

/* Takes `annotate(TYPE,`, if that comes next. The caller takes its ")". */
bool script_take_annotation(Scanner *scanner);

/* Of any kind that script_read_literal gives, apart from none. */
void script_print_literal(Text *text, const Literal *literal);

#endif
