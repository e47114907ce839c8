/* The operators of ai.onnx.ml. Most take rows of features, and a vector as one row. */
#include "formats/onnx/rules/common.h"
#include "infer/math/slice.h"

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

static Expr feature_count(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    if (!shape_has_rank(input))
        return EXPR_UNKNOWN;
    return input.rank ? input.sizes[input.rank - 1] : EXPR_ONE;
}

/* An attribute that holds `rows` numbers for each feature. Each is multiplied once for each row of
 * the input. */
static void weigh_features(Rule *rule, const char *name, int64_t rows)
{
    Sym *sym = rule->sym;
    Expr count = expr_const(sym, list_length(rule, name, LITERAL_FLOATS));
    Expr needed = expr_mul(sym, feature_count(rule), expr_const(sym, rows));
    rule_doubt_unless(rule, rule_shape(rule, 0).rank > 2 ? EXPR_FALSE : expr_eq(sym, needed, count),
                      "the features may not match the coefficients");
    rule_count_work(rule, expr_mul(sym, row_count(rule), count), EXPR_ZERO);
}

static void doubt_tree_features(Rule *rule)
{
    const Literal *ids = rule_attribute(rule, "nodes_featureids", LITERAL_INTS);
    int64_t last = 0;
    for (uint32_t i = 0; ids && i < ids->count; i++)
        last = ids->integers[i] > last ? ids->integers[i] : last;
    Expr exists = expr_lt(rule->sym, expr_const(rule->sym, last), feature_count(rule));
    rule_doubt_unless(rule, rule_shape(rule, 0).rank > 2 ? EXPR_FALSE : exists,
                      "a tree may read a feature that is not there");
}

static void weigh_support_vectors(Rule *rule, int64_t vectors, int64_t linear_rows)
{
    weigh_features(rule, vectors ? "support_vectors" : "coefficients",
                   vectors ? vectors : linear_rows);
}

/* The runtime finds no features in a scalar. */
static void infer_per_feature(Rule *rule)
{
    shape_require_rank(rule, "the input", rule_shape(rule, 0), 1, LIMIT_RANK);
    onnx_infer_like_input(rule);
}

static void infer_normalizer(Rule *rule)
{
    shape_require_rank(rule, "the input", rule_shape(rule, 0), 1, 2);
    onnx_infer_like_input(rule);
}

/* An attribute holds one number, or one for each feature. */
static void infer_scaler(Rule *rule)
{
    static const char *const names[] = {"scale", "offset"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Expr count = expr_const(rule->sym, list_length(rule, names[i], LITERAL_FLOATS));
        if (count != EXPR_ONE)
            rule_doubt_unless(rule, expr_eq(rule->sym, count, feature_count(rule)),
                              "the features may not match the scales");
    }
    infer_per_feature(rule);
}

/* One set of coefficients gives the scores of two classes. */
static void infer_linear_classifier(Rule *rule)
{
    rule_required_attribute(rule, "coefficients", LITERAL_FLOATS);
    Labels labels = read_labels(rule, "classlabels_ints", "classlabels_strings");
    uint32_t intercepts = list_length(rule, "intercepts", LITERAL_FLOATS);
    weigh_features(rule, "coefficients", intercepts);
    set_classification(rule, labels, intercepts > 1 ? intercepts : labels.count);
}

/* Without probabilities, support vectors give a score for each pair of classes. */
static void infer_svm_classifier(Rule *rule)
{
    Labels labels = read_labels(rule, "classlabels_ints", "classlabels_strings");
    int64_t classes = labels.count;
    bool by_pairs = classes > 2 && list_length(rule, "support_vectors", LITERAL_FLOATS) &&
                    !list_length(rule, "prob_a", LITERAL_FLOATS);
    Ints per_class = rule_ints_attribute(rule, "vectors_per_class");
    int64_t vectors = 0;
    if (per_class.count > 0)
        expr_as_const(rule->sym, expr_sum(rule->sym, per_class.items, (size_t)per_class.count),
                      &vectors);
    weigh_support_vectors(rule, vectors, classes);
    set_classification(rule, labels, by_pairs ? classes * (classes - 1) / 2 : classes);
}

static void infer_tree_classifier(Rule *rule)
{
    Labels labels = read_labels(rule, "classlabels_int64s", "classlabels_strings");
    doubt_tree_features(rule);
    set_classification(rule, labels, labels.count);
}

static void infer_linear_regressor(Rule *rule)
{
    set_rows(rule, 0, DTYPE_FLOAT32, onnx_count_attribute(rule, "targets", 1));
    weigh_features(rule, "coefficients", rule_int_attribute(rule, "targets", 1));
}

static void infer_svm_regressor(Rule *rule)
{
    set_rows(rule, 0, DTYPE_FLOAT32, EXPR_ONE);
    weigh_support_vectors(rule, rule_int_attribute(rule, "n_supports", 0), 1);
}

/* The variant is the result's type, where that is not the input's. */
static void infer_tree_regressor(Rule *rule)
{
    doubt_tree_features(rule);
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
    if (rule_shape(rule, 0).rank != 2)
        rule_doubt(rule, "the runtime may not find the features of a vector");
    infer_tree_regressor(rule);
}

static void infer_array_feature_extractor(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", shape, 1, LIMIT_RANK);
    Expr count = shape_count(rule->sym, rule_shape(rule, 1));
    if (shape.rank > 0)
        indices_require_within(rule, rule_tensor(rule, 1), EXPR_ZERO, shape.sizes[shape.rank - 1],
                               EXPR_TRUE);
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
    if (!rule_int_attribute(rule, "zeros", 1))
        rule_doubt(rule, "an element may belong to no category");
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

static void infer_binarizer(Rule *rule)
{
    rule_doubt(rule, "an element may be NaN");
    onnx_infer_like_input(rule);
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
    {"ArrayFeatureExtractor", 1, {2, 2}, {1, 1}, infer_array_feature_extractor, EFFORT(COPY)},
    {"Binarizer", 1, {1, 1}, {1, 1}, infer_binarizer, EFFORT(PER_OUTPUT)},
    {"CastMap", 1, {1, 1}, {1, 1}, infer_cast_map, EFFORT(COPY)},
    {"CategoryMapper", 1, {1, 1}, {1, 1}, infer_category_mapper, EFFORT(PER_OUTPUT)},
    {"DictVectorizer", 1, {1, 1}, {1, 1}, infer_dict_vectorizer, EFFORT(COPY)},
    {"FeatureVectorizer", 1, {1, MANY}, {1, 1}, infer_feature_vectorizer, EFFORT(COPY)},
    {"Imputer", 1, {1, 1}, {1, 1}, infer_per_feature, EFFORT(PER_OUTPUT)},
    {"LabelEncoder", 1, {1, 1}, {1, 1}, infer_category_mapper, EFFORT(PER_OUTPUT)},
    {"LabelEncoder", 2, {1, 1}, {1, 1}, infer_label_encoder, EFFORT(PER_OUTPUT)},
    {"LinearClassifier", 1, {1, 1}, {2, 2}, .infer = infer_linear_classifier},
    {"LinearRegressor", 1, {1, 1}, {1, 1}, .infer = infer_linear_regressor},
    {"Normalizer",
     1,
     {1, 1},
     {1, 1},
     infer_normalizer,
     .variant = DTYPE_FLOAT32,
     EFFORT(PER_OUTPUT)},
    {"OneHotEncoder", 1, {1, 1}, {1, 1}, infer_one_hot_encoder, EFFORT(COPY)},
    {"SVMClassifier", 1, {1, 1}, {2, 2}, .infer = infer_svm_classifier},
    {"SVMRegressor", 1, {1, 1}, {1, 1}, .infer = infer_svm_regressor},
    {"Scaler", 1, {1, 1}, {1, 1}, infer_scaler, .variant = DTYPE_FLOAT32, EFFORT(PER_OUTPUT)},
    {"TreeEnsemble", 5, {1, 1}, {1, 1}, .infer = infer_tree_ensemble},
    {"TreeEnsembleClassifier", 1, {1, 1}, {2, 2}, .infer = infer_tree_classifier},
    {"TreeEnsembleRegressor", 1, {1, 1}, {1, 1}, infer_tree_regressor, .variant = DTYPE_FLOAT32},
    {"ZipMap", 1, {1, 1}, {1, 1}, infer_zip_map, EFFORT(COPY)},
};

const RuleTable onnx_ml_rules = {rows, COUNT_OF(rows)};
