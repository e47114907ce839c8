/* Running a rule on a node, and turning what it returns into the node's outputs. */
#include "lang/bind.h"

#include "infer/element/doubt.h"
#include "infer/rule/shape.h"
#include "infer/rule/work.h"
#include "infer/value/merge.h"
#include "infer/walk/control.h"
#include "lang/meta.h"

enum { MOST_SPLITS = 4 }; /* Each can double the runs of a rule. */

typedef struct {
    Arena *work;
    Candidate candidate;
    const Actual *actuals;
    MetaTrust trust;
    int splits;
} Job;

typedef struct {
    Eval eval;
    const Schema *schema;
    RuleStyle style;
    TorchCall call;
} Run;

static const Abstract *plain(const Run *run, AbstractKind kind)
{
    return abstract_plain(run->eval.rule->pool, kind);
}

static const Abstract *complete_tensor(Run *run, const Abstract *tensor, unsigned flags)
{
    Pool *pool = run->eval.rule->pool;
    if (run->style != STYLE_TORCH)
        return tensor;
    if (tensor->kind == ABSTRACT_CHOICE) {
        const Abstract *then = complete_tensor(run, tensor->items[0], flags);
        return abstract_select(pool, tensor->condition, then,
                               complete_tensor(run, tensor->items[1], flags));
    }
    Abstract draft = *tensor;
    torch_complete_result(&run->call, &draft, flags);
    return abstract_intern(pool, &draft);
}

static const Abstract *tensor_result(Run *run, Object object)
{
    Eval *eval = &run->eval;
    if (object.kind == OBJECT_TENSOR)
        return complete_tensor(run, object.tensor, object.flags);
    if (object_is_sequence(object)) {
        Shape shape = shape_of_ints(eval->rule, object_as_ints(eval, object));
        return complete_tensor(run, abstract_tensor(eval->rule->pool, eval->default_dtype, shape),
                               0);
    }
    return object_as_tensor(eval, object.kind == OBJECT_NONE ? UNKNOWN_OBJECT : object);
}

static const Abstract *result_value(Run *run, Object object, const Hint *type);

static const Abstract *sequence_result(Run *run, Object object, const Hint *member)
{
    Eval *eval = &run->eval;
    Pool *pool = eval->rule->pool;
    Items items = object_items(eval, object);
    if (items.count < 0)
        return abstract_uniform_list(pool, items.length, result_value(run, items.member, member));
    const Abstract **values = NEW_ARRAY(eval->arena, const Abstract *, (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        values[i] = result_value(run, items.items[i], member);
    bool is_tuple = object.kind == OBJECT_TUPLE && member->kind == HINT_ANY;
    return (is_tuple ? abstract_tuple : abstract_list)(pool, values, (size_t)items.count);
}

static const Abstract *number_result(Run *run, Object object, HintKind kind)
{
    Eval *eval = &run->eval;
    if (object.kind == OBJECT_DTYPE) {
        int64_t number = dtype_number(run->style, object.dtype);
        object = object_int(number < 0 ? EXPR_UNKNOWN : EXPR_SMALL(number));
    }
    DType dtype = kind == HINT_BOOL ? DTYPE_BOOL : kind == HINT_FLOAT ? DTYPE_FLOAT64 : DTYPE_INT64;
    if (kind == HINT_NUMBER || kind == HINT_ANY)
        dtype = object.kind == OBJECT_UNKNOWN ? DTYPE_UNKNOWN : number_dtype(object);
    Element element =
        dtype == DTYPE_INT64 ? object_as_int(eval, object) : object_as_element(eval, object, dtype);
    return abstract_scalar(eval->rule->pool, dtype, element);
}

/* The type that an object shows, for a schema that does not say. */
static HintKind own_kind(Object object)
{
    static const HintKind kinds[OBJECT_TUPLE + 1] = {
        [OBJECT_NONE] = HINT_NONE,     [OBJECT_BOOL] = HINT_BOOL,     [OBJECT_INT] = HINT_INT,
        [OBJECT_FLOAT] = HINT_FLOAT,   [OBJECT_STRING] = HINT_STRING, [OBJECT_DTYPE] = HINT_DTYPE,
        [OBJECT_DEVICE] = HINT_DEVICE, [OBJECT_TENSOR] = HINT_TENSOR, [OBJECT_LIST] = HINT_LIST,
        [OBJECT_TUPLE] = HINT_LIST,
    };
    return kinds[object.kind];
}

static const Abstract *typed_result(Run *run, Object object, const Hint *type)
{
    Eval *eval = &run->eval;
    HintKind kind = type->kind == HINT_ANY ? own_kind(object) : type->kind;
    switch (kind) {
    case HINT_TENSOR:
        return tensor_result(run, object);
    case HINT_LIST:
        return sequence_result(run, object, type->member ? type->member : type);
    case HINT_STRING:
        return abstract_intern(
            eval->rule->pool,
            &(Abstract){ABSTRACT_STRING, .string = object_as_string(eval, object)});
    case HINT_DEVICE:
        return abstract_intern(
            eval->rule->pool,
            &(Abstract){ABSTRACT_DEVICE, .device = object_as_device(eval, object)});
    case HINT_NONE:
        return plain(run, ABSTRACT_NONE);
    case HINT_ANY:
        return plain(run, ABSTRACT_UNKNOWN);
    default:
        return number_result(run, object, kind);
    }
}

static const Abstract *result_value(Run *run, Object object, const Hint *type)
{
    if (type->kind == HINT_OPTIONAL && run->style != STYLE_ONNX && object.kind <= OBJECT_NONE)
        return plain(run, object.kind == OBJECT_NONE ? ABSTRACT_NONE : ABSTRACT_UNKNOWN);
    eval_descend(&run->eval);
    const Abstract *value = typed_result(run, object, hint_unwrapped(type));
    run->eval.depth--;
    return value;
}

/* The first argument, with the elements that the operator gave it. */
static const Abstract *written_in_place(Run *run, const Abstract *result)
{
    Rule *rule = run->eval.rule;
    const Abstract *self = object_as_tensor(&run->eval, run->call.args[0]);
    Abstract draft = *abstract_without_choice(rule->pool, result);
    if (draft.dtype != self->dtype)
        draft = (Abstract){ABSTRACT_TENSOR, self->dtype, .requires_grad = draft.requires_grad,
                           .shape = draft.shape};
    /* The twin of a view, such as `unsqueeze_`, changes the shape itself. */
    if (!run->schema->arguments.items[0].is_aliased)
        draft.shape = shape_unify(rule, self->shape, draft.shape);
    draft.device = self->device;
    return abstract_intern(rule->pool, &draft);
}

static Object nth_result(Eval *eval, Object returned, uint32_t index, uint32_t count)
{
    if (count == 1)
        return returned;
    Items items = object_items(eval, returned);
    if (items.count >= 0 && items.count != (int)count)
        eval_fail(eval, "the schema has %u results, but the function returned %d", count,
                  items.count);
    return items.count < 0 ? items.member : items.items[index];
}

static void convert_results(Run *run, Object returned, const Abstract **results)
{
    Eval *eval = &run->eval;
    const FormalVec *formals = &run->schema->results;
    bool has_rest = formals->count && VEC_LAST(formals).is_variadic;
    for (uint32_t i = 0; i < eval->rule->output_count; i++) {
        if (i >= formals->count && !has_rest) {
            results[i] = plain(run, ABSTRACT_UNKNOWN);
            continue;
        }
        uint32_t index = i < formals->count ? i : formals->count - 1;
        const Formal *formal = &formals->items[index];
        Object object = nth_result(eval, returned, index, formals->count);
        if (formal->is_variadic) {
            Items rest = object_items(eval, object);
            if (rest.count < 0)
                object = rest.member;
            else
                object = i - index < (uint32_t)rest.count ? rest.items[i - index] : UNKNOWN_OBJECT;
        }
        results[i] =
            result_value(run, object, formal->is_variadic ? formal->type->member : formal->type);
        if (run->call.in_place)
            results[i] = written_in_place(run, results[i]);
    }
}

static DType first_dtype(Pool *pool, const Schema *schema, const Actual *actuals)
{
    for (uint32_t i = 0; i < schema->arguments.count; i++) {
        const Hint *type = hint_unwrapped(schema->arguments.items[i].type);
        const Abstract *value = actuals[i].value;
        if (type->kind == HINT_LIST && value->kind == ABSTRACT_LIST)
            value = value->items && value->count ? value->items[0] : abstract_member(pool, value);
        type = type->kind == HINT_LIST ? hint_unwrapped(type->member) : type;
        if (type->kind == HINT_TENSOR && value->kind != ABSTRACT_NONE)
            return abstract_without_choice(pool, value)->dtype;
    }
    return DTYPE_UNKNOWN;
}

static void prepare_torch_call(Run *run, const Job *job)
{
    const FormalVec *formals = &run->schema->arguments;
    Object *args = objects_new(&run->eval, formals->count);
    Str *names = NEW_ARRAY(run->eval.arena, Str, formals->count);
    for (uint32_t i = 0; i < formals->count; i++) {
        args[i] = actual_object(&run->eval, STYLE_TORCH, &formals->items[i], job->actuals[i]);
        names[i] = formals->items[i].name;
    }
    run->call =
        (TorchCall){&run->eval, run->eval.rule, run->eval.op_name,      args,
                    names,      formals->count, job->candidate.is_twin, job->trust == META_MIXED};
}

/* Each parameter gets lists of its own, which the function may change. */
static Object *parameter_slots(Run *run, const Job *job)
{
    Eval *eval = &run->eval;
    const Declaration *declaration = job->candidate.binding->declaration;
    const Code *code = declaration->routine->code;
    Object *slots = routine_slots(eval, declaration->routine, 0);
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        int source = declaration->sources[i];
        if (source < 0)
            continue;
        const Hint *hint = code->locals.items[i].hint;
        Object value = run->call.args && !object_is_sequence(run->call.args[source])
                           ? run->call.args[source]
                           : actual_object(eval, run->style, &run->schema->arguments.items[source],
                                           job->actuals[source]);
        const Hint *type = hint_unwrapped(hint);
        if ((type->kind == HINT_LIST ? type->member : type)->kind == HINT_DTYPE)
            value = object_convert(eval, run->style, value, hint);
        slots[i] = object_coerce(eval, value, hint, true);
    }
    return slots;
}

static bool is_complete(const Abstract *value)
{
    if (value->kind == ABSTRACT_SCALAR)
        return value->contents && value->contents[0] != ELEMENT_UNKNOWN;
    if (value->kind == ABSTRACT_TENSOR) {
        for (int i = 0; i < value->shape.rank; i++)
            if (value->shape.sizes[i] == EXPR_UNKNOWN)
                return false;
        return value->dtype && shape_has_rank(value->shape);
    }
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (!is_complete(value->items[i]))
            return false;
    return value->kind == ABSTRACT_LIST ? value->items || value->length == EXPR_ZERO
                                        : value->kind != ABSTRACT_UNKNOWN;
}

static void run_job(Rule *rule, bool side, void *user, const Abstract **results)
{
    (void)side;
    const Job *job = user;
    const Declaration *declaration = job->candidate.binding->declaration;
    Frame outside = {.routine = declaration->routine};
    Run run = {.schema = declaration->schema, .style = declaration->reader.style};
    run.eval = (Eval){rule,
                      rule->sym,
                      job->work,
                      job->candidate.binding->name,
                      first_dtype(rule->pool, run.schema, job->actuals),
                      &outside,
                      declaration->routine->offset,
                      .first_symbol = sym_symbol_count(rule->sym)};
    if (run.style == STYLE_TORCH)
        prepare_torch_call(&run, job);
    uint32_t work = rule_work_mark(rule);
    Object returned = eval_routine(&run.eval, declaration->routine, parameter_slots(&run, job), 0);
    convert_results(&run, returned, results);

    if (run.eval.split == EXPR_UNKNOWN || job->splits == MOST_SPLITS)
        return;
    for (uint32_t i = 0; i < rule->output_count; i++) {
        if (!is_complete(results[i])) {
            Job again = {job->work, job->candidate, job->actuals, job->trust, job->splits + 1};
            rule_repeat_work(rule, work, EXPR_ZERO); /* The runs below count it again. */
            rule_fork(rule, run.eval.split, run_job, &again, results, rule->output_count);
            return;
        }
    }
}

void run_candidate(Rule *rule, Arena *work, Candidate candidate, const Actual *actuals)
{
    bool is_torch = candidate.binding->declaration->reader.style == STYLE_TORCH;
    MetaTrust trust = is_torch ? meta_trust(candidate, actuals) : META_AS_STATED;
    if (trust == META_UNKNOWN) {
        walk_warn(rule->walk, rule->node,
                  "on the meta device, its results are unknown for operands of mixed devices or "
                  "unusual dtypes");
        rule_doubt(rule, "its meta kernel is not followed for such operands");
        return;
    }
    arena_release(work, (ArenaMark){0});
    const Abstract **results = NEW_ARRAY(work, const Abstract *, rule->output_count);
    run_job(rule, true, &(Job){work, candidate, actuals, trust, 0}, results);
    for (uint32_t i = 0; i < rule->output_count; i++)
        rule_set_value(rule, i, results[i]);
}
