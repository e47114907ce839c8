#include "lang/meta.h"

/* What the tensors among the arguments show. An unknown device or dtype counts as a usual one. */
typedef struct {
    size_t count;
    bool has_meta;
    bool has_real, has_cpu_scalar; /* The second does not count for the first. */
    DType inexact, integer;        /* The first of each family. */
    bool has_unusual_dtypes;
} Survey;

static void survey_dtype(Survey *survey, DType dtype)
{
    DTypeFamily family = dtype_family(dtype);
    bool is_inexact = family == FAMILY_FLOAT || family == FAMILY_COMPLEX;
    if (family == FAMILY_OTHER)
        return;
    survey->has_unusual_dtypes |= !survey->count && !is_inexact;
    if (family == FAMILY_BOOL)
        return;
    DType *first = is_inexact ? &survey->inexact : &survey->integer;
    if (!*first)
        *first = dtype;
    survey->has_unusual_dtypes |= dtype != *first;
}

static void survey_tensor(Survey *survey, const Abstract *tensor)
{
    if (tensor->device.type == DEVICE_META)
        survey->has_meta = true;
    else if (tensor->device.type == DEVICE_CPU && tensor->shape.rank == 0)
        survey->has_cpu_scalar = true;
    else if (tensor->device.type != DEVICE_UNKNOWN)
        survey->has_real = true;
    survey_dtype(survey, tensor->dtype);
    survey->count++;
}

static void survey_value(Survey *survey, const Abstract *value)
{
    if (value->kind == ABSTRACT_TENSOR)
        survey_tensor(survey, value);
    else if (value->member && !value->items)
        survey_value(survey, value->member);
    for (uint32_t i = 0; value->items && i < value->count; i++)
        survey_value(survey, value->items[i]);
}

/* An operator that returns an operand, or a view of one, has no choice of dtype. */
static bool holds_for_any_operands(Candidate candidate)
{
    const Declaration *declaration = candidate.binding->declaration;
    const FormalVec *results = &declaration->schema->results;
    return declaration->holds_on_meta || declaration->properties.elementwise || candidate.is_twin ||
           (results->count && results->items[0].is_aliased);
}

MetaTrust meta_trust(Candidate candidate, const Actual *actuals)
{
    const Declaration *declaration = candidate.binding->declaration;
    Survey survey = {0};
    for (uint32_t i = 0; i < declaration->schema->arguments.count; i++)
        survey_value(&survey, actuals[i].value);
    if (!survey.has_meta || survey.count == 1)
        return META_AS_STATED;
    bool is_mixed =
        survey.has_real || (survey.has_cpu_scalar && !declaration->properties.elementwise);
    if ((is_mixed || survey.has_unusual_dtypes) && !holds_for_any_operands(candidate))
        return META_UNKNOWN;
    return is_mixed ? META_MIXED : META_AS_STATED;
}
