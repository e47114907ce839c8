/* The operators of ai.onnx.ml. Most take rows of features, and a vector as one row. */
#include "formats/onnx/rules/common.h"

static uint32_t list_length(Rule *rule, const char *name, LiteralKind kind)
{
    const Literal *list = rule_attribute(rule, name, kind);
    return list ? list->count : 0;
}

typedef struct {
    DType dtype;
    uint32_t count;
} Labels;

/* A list that one of two attributes gives. */
static Labels read_labels(Rule *rule, const char *integers, const char *strings)
{
    uint32_t count = list_length(rule, strings, LITERAL_STRINGS);
    if (count)
        return (Labels){DTYPE_STRING, count};
    return (Labels){DTYPE_INT64, rule_required_attribute(rule, integers, LITERAL_INTS)->count};
}

static Expr row_count(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    if (!shape_has_rank(input))
        return EXPR_UNKNOWN;
    return input.rank < 2 ? EXPR_ONE : input.sizes[0];
}

static void set_rows(Rule *rule, size_t index, DType dtype, Expr columns)
{
    rule_set_tensor(rule, index, dtype, SHAPE_OF(row_count(rule), columns));
}

static void set_classification(Rule *rule, Labels labels, int64_t scores)
{
    rule_set_tensor(rule, 0, labels.dtype, SHAPE_OF(row_count(rule)));
    set_rows(rule, 1, DTYPE_FLOAT32, expr_const(rule->sym, scores));
}

/* One set of coefficients gives the scores of two classes. */
static void infer_linear_classifier(Rule *rule)
{
    rule_required_attribute(rule, "coefficients", LITERAL_FLOATS);
    Labels labels = read_labels(rule, "classlabels_ints", "classlabels_strings");
    uint32_t intercepts = list_length(rule, "intercepts", LITERAL_FLOATS);
    set_classification(rule, labels, intercepts > 1 ? intercepts : labels.count);
}

/* Without probabilities, support vectors give a score for each pair of classes. */
static void infer_svm_classifier(Rule *rule)
{
    Labels labels = read_labels(rule, "classlabels_ints", "classlabels_strings");
    int64_t classes = labels.count;
    bool by_pairs = classes > 2 && list_length(rule, "support_vectors", LITERAL_FLOATS) &&
                    !list_length(rule, "prob_a", LITERAL_FLOATS);
    set_classification(rule, labels, by_pairs ? classes * (classes - 1) / 2 : classes);
}

static void infer_tree_classifier(Rule *rule)
{
    Labels labels = read_labels(rule, "classlabels_int64s", "classlabels_strings");
    set_classification(rule, labels, labels.count);
}

static void infer_linear_regressor(Rule *rule)
{
    set_rows(rule, 0, DTYPE_FLOAT32, onnx_count_attribute(rule, "targets", 1));
}

static void infer_svm_regressor(Rule *rule)
{
    set_rows(rule, 0, DTYPE_FLOAT32, EXPR_ONE);
}

/* The variant is the result's type, where that is not the input's. */
static void infer_tree_regressor(Rule *rule)
{
    bool is_stated = rule_attribute(rule, "n_targets", LITERAL_INT);
    set_rows(rule, 0, rule->op->variant ? DTYPE_FLOAT32 : rule_dtype(rule, 0),
             is_stated ? onnx_count_attribute(rule, "n_targets", 0) : EXPR_UNKNOWN);
}

static void infer_tree_ensemble(Rule *rule)
{
    static const char *const lists[] = {"tree_roots",      "nodes_featureids", "nodes_truenodeids",
                                        "nodes_trueleafs", "nodes_falseleafs", "nodes_falsenodeids",
                                        "leaf_targetids"};
    static const char *const tensors[] = {"nodes_modes", "nodes_splits", "leaf_weights"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        rule_required_attribute(rule, lists[i], LITERAL_INTS);
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        rule_required_attribute(rule, tensors[i], LITERAL_TENSOR);
    infer_tree_regressor(rule);
}

static void infer_array_feature_extractor(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 1, LIMIT_RANK);
    Expr count = shape_count(rule->sym, rule_shape(rule, 1));
    if (shape.rank == 1)
        set_rows(rule, 0, rule_dtype(rule, 0), count);
    else
        rule_set_tensor(rule, 0, rule_dtype(rule, 0),
                        shape.rank > 1 ? shape_with(rule, shape, shape.rank - 1, count) : shape);
}

static void infer_feature_vectorizer(Rule *rule)
{
    rule_required_attribute(rule, "inputdimensions", LITERAL_INTS);
    Ints widths = rule_ints_attribute(rule, "inputdimensions");
    set_rows(rule, 0, DTYPE_FLOAT32, expr_sum(rule->sym, widths.items, (size_t)widths.count));
}

static void infer_one_hot_encoder(Rule *rule)
{
    Expr categories = expr_const(rule->sym, read_labels(rule, "cats_int64s", "cats_strings").count);
    rule_set_tensor(rule, 0, DTYPE_FLOAT32,
                    shape_join(rule, rule_shape(rule, 0), SHAPE_OF(categories)));
}

/* Strings become integers, and integers strings. */
static void infer_category_mapper(Rule *rule)
{
    DType from = rule_dtype(rule, 0);
    DType to = from == DTYPE_STRING ? DTYPE_INT64 : DTYPE_STRING;
    rule_set_tensor(rule, 0, from == DTYPE_UNKNOWN ? from : to, rule_shape(rule, 0));
}

static DType encoded_dtype(Rule *rule)
{
    const Literal *values = rule_attribute(rule, "values_tensor", LITERAL_TENSOR);
    if (values)
        return values->tensor->dtype;
    if (rule_attribute(rule, "values_floats", LITERAL_FLOATS))
        return DTYPE_FLOAT32;
    return read_labels(rule, "values_int64s", "values_strings").dtype;
}

static void infer_label_encoder(Rule *rule)
{
    rule_set_tensor(rule, 0, encoded_dtype(rule), rule_shape(rule, 0));
}

static void infer_cast_map(Rule *rule)
{
    static const char *const targets[] = {"TO_FLOAT", "TO_STRING", "TO_INT64", NULL};
    static const DType dtypes[] = {DTYPE_FLOAT32, DTYPE_STRING, DTYPE_INT64};
    static const char *const forms[] = {"DENSE", "SPARSE", NULL};
    Expr length = onnx_choice_attribute(rule, "map_form", forms)
                      ? onnx_count_attribute(rule, "max_map", 1)
                      : rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN);
    rule_set_tensor(rule, 0, dtypes[onnx_choice_attribute(rule, "cast_to", targets)],
                    SHAPE_OF(EXPR_ONE, length));
}

static void infer_dict_vectorizer(Rule *rule)
{
    const Abstract *map = rule_input(rule, 0);
    Labels words = read_labels(rule, "int64_vocabulary", "string_vocabulary");
    rule_set_tensor(rule, 0, map->member ? map->member->dtype : DTYPE_UNKNOWN,
                    SHAPE_OF(EXPR_ONE, expr_const(rule->sym, words.count)));
}

static void infer_zip_map(Rule *rule)
{
    Labels labels = read_labels(rule, "classlabels_int64s", "classlabels_strings");
    Shape input = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", input, 1, LIMIT_RANK);
    Abstract map = {.kind = ABSTRACT_MAP,
                    .dtype = labels.dtype,
                    .member = abstract_tensor(rule->pool, DTYPE_FLOAT32, SHAPE_SCALAR)};
    rule_set_value(
        rule, 0,
        abstract_uniform_list(rule->pool, row_count(rule), abstract_intern(rule->pool, &map)));
}

static const OpRule rows[] = {
    {"ArrayFeatureExtractor", 1, {2, 2}, {1, 1}, .infer = infer_array_feature_extractor},
    {"Binarizer", 1, {1, 1}, {1, 1}, .infer = onnx_infer_like_input},
    {"CastMap", 1, {1, 1}, {1, 1}, .infer = infer_cast_map},
    {"CategoryMapper", 1, {1, 1}, {1, 1}, .infer = infer_category_mapper},
    {"DictVectorizer", 1, {1, 1}, {1, 1}, .infer = infer_dict_vectorizer},
    {"FeatureVectorizer", 1, {1, MANY}, {1, 1}, .infer = infer_feature_vectorizer},
    {"Imputer", 1, {1, 1}, {1, 1}, .infer = onnx_infer_like_input},
    {"LabelEncoder", 1, {1, 1}, {1, 1}, .infer = infer_category_mapper},
    {"LabelEncoder", 2, {1, 1}, {1, 1}, .infer = infer_label_encoder},
    {"LinearClassifier", 1, {1, 1}, {2, 2}, .infer = infer_linear_classifier},
    {"LinearRegressor", 1, {1, 1}, {1, 1}, .infer = infer_linear_regressor},
    {"Normalizer", 1, {1, 1}, {1, 1}, onnx_infer_like_input, .variant = DTYPE_FLOAT32},
    {"OneHotEncoder", 1, {1, 1}, {1, 1}, .infer = infer_one_hot_encoder},
    {"SVMClassifier", 1, {1, 1}, {2, 2}, .infer = infer_svm_classifier},
    {"SVMRegressor", 1, {1, 1}, {1, 1}, .infer = infer_svm_regressor},
    {"Scaler", 1, {1, 1}, {1, 1}, onnx_infer_like_input, .variant = DTYPE_FLOAT32},
    {"TreeEnsemble", 5, {1, 1}, {1, 1}, .infer = infer_tree_ensemble},
    {"TreeEnsembleClassifier", 1, {1, 1}, {2, 2}, .infer = infer_tree_classifier},
    {"TreeEnsembleRegressor", 1, {1, 1}, {1, 1}, infer_tree_regressor, .variant = DTYPE_FLOAT32},
    {"ZipMap", 1, {1, 1}, {1, 1}, .infer = infer_zip_map},
};

const RuleTable onnx_ml_rules = {rows, COUNT_OF(rows)};
