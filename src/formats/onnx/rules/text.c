/* Operators on strings and tokens. */
#include "base/integer.h"
#include "formats/onnx/rules/common.h"

/* If every word is a stop word, one empty string remains. */
static void infer_string_normalizer(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 1, 2);
    const Literal *stop_words = rule_attribute(rule, "stopwords", LITERAL_STRINGS);
    if (shape_has_rank(shape)) {
        Expr words = shape.sizes[shape.rank - 1];
        rule_require(rule, expr_gt(rule->sym, words, EXPR_ZERO), "the input cannot be empty");
        if (stop_words && stop_words->count)
            shape = shape_with(rule, shape, shape.rank - 1, rule_data_size(rule, EXPR_ONE, words));
    }
    rule_set_tensor(rule, 0, DTYPE_STRING, shape);
}

static void infer_string_split(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    int64_t splits = rule_int_attribute(rule, "maxsplit", -1);
    Expr most =
        splits < 0 ? EXPR_UNKNOWN : expr_add(rule->sym, expr_const(rule->sym, splits), EXPR_ONE);
    rule_set_tensor(rule, 0, DTYPE_STRING,
                    shape_join(rule, shape, SHAPE_OF(rule_data_size(rule, EXPR_ZERO, most))));
    rule_set_tensor(rule, 1, DTYPE_INT64, shape);
}

static void infer_tf_idf(Rule *rule)
{
    rule_required_attribute(rule, "mode", LITERAL_STRING);
    rule_required_attribute(rule, "min_gram_length", LITERAL_INT);
    rule_required_attribute(rule, "max_gram_length", LITERAL_INT);
    rule_required_attribute(rule, "max_skip_count", LITERAL_INT);
    rule_required_attribute(rule, "ngram_counts", LITERAL_INTS);
    const Literal *indexes = rule_required_attribute(rule, "ngram_indexes", LITERAL_INTS);
    int64_t last = -1;
    for (uint32_t i = 0; i < indexes->count; i++)
        last = int_max(last, indexes->integers[i]);
    Expr features = expr_add(rule->sym, expr_const(rule->sym, last), EXPR_ONE);
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 0, 2);
    if (shape_has_rank(shape))
        shape = shape_join(rule, shape_part(shape, 0, shape.rank == 2), SHAPE_OF(features));
    rule_set_tensor(rule, 0, DTYPE_FLOAT32, shape);
}

static const OpRule rows[] = {
    {"RegexFullMatch", 20, {1, 1}, {1, 1}, onnx_infer_like_input, .variant = DTYPE_BOOL},
    {"StringNormalizer", 10, {1, 1}, {1, 1}, .infer = infer_string_normalizer},
    {"StringSplit", 20, {1, 1}, {2, 2}, .infer = infer_string_split},
    {"TfIdfVectorizer", 9, {1, 1}, {1, 1}, .infer = infer_tf_idf},
};

const RuleTable onnx_text_rules = {rows, COUNT_OF(rows)};
