"""The operators of ai.onnx.ml, and those on text."""

from ..builder import Unsuitable
from .registry import recipe


def ml(g, op, *inputs, **attributes):
    return g.op(op, *inputs, domain="ai.onnx.ml", **attributes)


@recipe(1)
def preprocess(g):
    x = g.floats(1, 2)
    width = x.shape[-1]
    op, options = g.one_of(
        ("Normalizer", {"norm": "L1"}),
        ("Binarizer", {}),
        ("Scaler", {"scale": [1.0], "offset": [0.0]}),
        ("OneHotEncoder", {"cats_int64s": [0, 1, 2]}),
        ("FeatureVectorizer", {"inputdimensions": [3]}),
        ("LinearRegressor", {"coefficients": [1.0] * 2 * width, "targets": 2}),
    )
    return ml(g, op, x, **options)


@recipe(1)
def predict(g):
    x = g.floats(1, 2)
    row, classes = [1.0] * x.shape[-1], list(range(g.between(2, 4)))
    way = g.between(0, 4)
    if way == 0:
        sets = g.one_of(len(classes), 1 if len(classes) == 2 else len(classes))
        options = {"coefficients": row * sets, "intercepts": [0.0] * sets}
        return ml(g, "LinearClassifier", x, outputs=2, classlabels_ints=classes, **options)
    if way == 1:
        options = {"coefficients": row * len(classes), "rho": [0.0]}
        options["kernel_params"] = [1.0] * 3
        return ml(g, "SVMClassifier", x, outputs=2, classlabels_ints=classes, **options)
    if way == 2:
        return ml(g, "SVMRegressor", x, coefficients=row, rho=[0.0], kernel_params=[1.0] * 3)
    if x.rank == 1:  # The kernel takes a vector, but the loader refuses one that it can see.
        raise Unsuitable
    role = "class" if way == 3 else "target"
    fields = "treeids", "nodeids", "featureids", "truenodeids", "falsenodeids"
    leaf = {f"nodes_{field}": [0] for field in fields}
    leaf |= {f"{role}_{field}": [0] for field in ("treeids", "nodeids", "ids")}
    leaf |= {"nodes_modes": ["LEAF"], "nodes_values": [0.0], f"{role}_weights": [1.0]}
    if way == 3:
        return ml(g, "TreeEnsembleClassifier", x, outputs=2, classlabels_int64s=classes, **leaf)
    return ml(g, "TreeEnsembleRegressor", x, n_targets=len(classes), **leaf)


@recipe(1)
def encode(g):
    x = g.tensor(dtypes=("int64",))
    op, options = g.one_of(
        ("LabelEncoder", {"keys_int64s": [0, 1], "values_floats": [1.0, 2.0]}),
        ("CategoryMapper", {"cats_int64s": [0, 1], "cats_strings": ["a b", "c"]}),
        ("Imputer", {"imputed_value_int64s": [3], "replaced_value_int64": 1}),
        ("ArrayFeatureExtractor", None),
    )
    return ml(g, op, x, **options) if options else ml(g, op, g.floats(1), x)


@recipe(1)
def text(g):
    x = g.tensor(dtypes=("int64",))
    way = g.between(0, 3)
    if way == 0:
        grams = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "mode": "TF"}
        pool = {"ngram_counts": [0], "ngram_indexes": [g.between(1, 4), 0], "pool_int64s": [0, 1]}
        return g.op("TfIdfVectorizer", x, **grams, **pool)
    words = ml(g, "CategoryMapper", x, cats_int64s=[0, 1], cats_strings=["a b c", "the"])
    if way == 1:
        return g.op("StringNormalizer", words, stopwords=g.one_of(["the"], None), locale="C")
    if way == 2:
        return g.op("StringSplit", words, maxsplit=g.one_of(None, 1), outputs=2, since=20)
    return g.op("RegexFullMatch", g.op("StringConcat", words, words, since=20), pattern="a.*")
