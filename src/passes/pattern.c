#include "passes/pattern.h"

#include "infer/element/element.h"

#include <math.h>

typedef struct {
    const Rewrite *rewrite;
    const Block *block;
    unsigned swaps;   /* One bit for each commuted node, in the order in which they are met. */
    unsigned reached; /* How many of those nodes have been met. */
} Matcher;

static bool op_has_name(const Op *op, Str name)
{
    if (!op->domain.size)
        return str_equal(name, op->name);
    return name.size == op->domain.size + 2 + op->name.size && str_starts_with(name, op->domain) &&
           str_equal(str_slice(name, op->domain.size + 2, name.size), op->name);
}

bool node_is(const Node *node, const char *names)
{
    if (!node || node->op->function || (node->flags & NODE_HAS_REFERENCES))
        return false;
    /* Passes ask this of every node many times, and the first letter mostly answers. */
    Str first = node->op->domain.size ? node->op->domain : node->op->name;
    for (; first.size; names++) {
        if (*names == first.data[0] && op_has_name(node->op, (Str){names, strcspn(names, "|")}))
            return true;
        names = strchr(names, '|');
        if (!names)
            break;
    }
    return false;
}

/* One step of the type, relative to the number: exporters round their constants in several ways. */
static double tolerance_of(DType dtype)
{
    return dtype == DTYPE_FLOAT16 ? 0x1p-10 : dtype == DTYPE_BFLOAT16 ? 0x1p-7 : 0x1p-23;
}

static bool is_number(const Rewrite *rewrite, ValueId id, double wanted)
{
    const Abstract *known = rewrite_known(rewrite, id);
    int64_t integer;
    double real;
    if (known->kind != ABSTRACT_TENSOR || !known->contents || known->count != 1)
        return false;
    if (dtype_family(known->dtype) != FAMILY_FLOAT)
        return rewrite_ints(rewrite, id, &integer, 1) == 1 && (double)integer == wanted;
    bool is_exact_everywhere = wanted * 16 == floor(wanted * 16);
    return element_as_float(&rewrite->analysis->pool, known->contents[0], &real) &&
           fabs(real - wanted) <=
               (is_exact_everywhere ? 0 : fabs(wanted) * tolerance_of(known->dtype));
}

static bool match(Matcher *matcher, ValueId id, const Pattern *pattern);

static bool match_operands(Matcher *matcher, const Node *node, const Pattern *pattern)
{
    size_t swap = 0;
    if (pattern->kind == PATTERN_COMMUTED) {
        if (node->input_count != 2)
            return false;
        swap = matcher->swaps >> matcher->reached++ & 1;
    }
    for (size_t i = 0; pattern->operands[i]; i++)
        if (!match(matcher, node_input(node, i ^ swap), pattern->operands[i]))
            return false;
    return true;
}

static bool match(Matcher *matcher, ValueId id, const Pattern *pattern)
{
    const Rewrite *rewrite = matcher->rewrite;
    Node *node = rewrite_producer(rewrite, id);
    if (id == NO_VALUE)
        return false;
    if (pattern->value && pattern->kind != PATTERN_SAME)
        *pattern->value = id;
    if (pattern->node)
        *pattern->node = node;
    switch (pattern->kind) {
    case PATTERN_ANY:
        return true;
    case PATTERN_SAME:
        return pattern->value && *pattern->value == id;
    case PATTERN_TENSOR:
        return rewrite_tensor(rewrite, id);
    case PATTERN_NUMBER:
        return is_number(rewrite, id, pattern->number);
    case PATTERN_OP:
    case PATTERN_COMMUTED:
        return node_is(node, pattern->names) && node->outputs[0] == id &&
               match_operands(matcher, node, pattern);
    case PATTERN_ONCE:
        return node && node->place->block == matcher->block && !(node->flags & NODE_KEEPS_FORM) &&
               rewrite_only_reader(rewrite, id) && match(matcher, id, pattern->operands[0]);
    case PATTERN_NODE:
        return node && match(matcher, id, pattern->operands[0]);
    }
    return false;
}

/* Tries the orders of the commuted nodes in turn, but only of those that some attempt reaches. */
bool pattern_match(const Rewrite *rewrite, Node *node, const Pattern *pattern)
{
    unsigned most_reached = 0;
    for (unsigned swaps = 0; node->output_count && swaps < 1U << most_reached; swaps++) {
        Matcher matcher = {rewrite, node->place->block, swaps, 0};
        if (match(&matcher, node->outputs[0], pattern))
            return true;
        most_reached = matcher.reached > most_reached ? matcher.reached : most_reached;
    }
    return false;
}
