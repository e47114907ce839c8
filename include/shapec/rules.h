/* Shape functions for operators of your own. docs/rules.md describes their language. */
#ifndef SHAPEC_RULES_H
#define SHAPEC_RULES_H

#include <shapec/context.h>

/* Checks a rule file and adds it to the context, for all later work. Its rules come before the
 * built-in ones and those of earlier files. After a failure the context is as it was. */
SHAPEC_API shapec_status shapec_rules_load(shapec_context *context, const char *path);
/* The same for text, which is copied. Errors call it `name`. */
SHAPEC_API shapec_status shapec_rules_load_text(shapec_context *context, const char *name,
                                                const char *text, size_t size);

typedef enum { SHAPEC_RULES_BUILT_IN, SHAPEC_RULES_LOADED } shapec_rule_set;

/* Lists the operators that have a rule, by domain. */
SHAPEC_API shapec_status shapec_rules_view(shapec_context *context, shapec_rule_set set,
                                           unsigned flags, shapec_string *view);

#endif
