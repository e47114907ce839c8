#include "formats/onnx/generalize/job.h"

#include "formats/onnx/onnx.h"
#include "sym/print.h"

Rewrite *job_begin_stage(Job *job, const Dialect *dialect, const InferOptions *options)
{
    Rewrite *rewrite = rewrite_begin(job->model, &onnx_editor, dialect, options);
    Analysis *analysis = rewrite->reported;
    if (rewrite->analysis != analysis) {
        memcpy(rewrite->known.items, analysis->values, rewrite->known.count * sizeof(Abstract *));
        analysis->values = rewrite->known.items;
        rewrite->analysis = analysis;
    }
    return rewrite;
}

void job_end_stage(Rewrite *rewrite)
{
    rewrite_settle(rewrite);
    remove_dead(rewrite);
    rewrite_finish(rewrite);
}

static Remark remark_on(const Job *job, const Node *node, Str text)
{
    Text op = {.arena = job->arena};
    if (node)
        op_print(&op, node->op);
    return (Remark){.node = arena_str(job->arena, node ? node_label(job->model, node) : STR("")),
                    .op = text_view(&op),
                    .text = arena_str(job->arena, text),
                    .keeping = STR(""),
                    .following = STR("")};
}

void job_note_change(Job *job, const Node *node, const char *format, ...)
{
    Text text = {.arena = job->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    Remark change = remark_on(job, node, text_view(&text));
    /* A later stage's shape for the same node replaces the earlier one. */
    Str key = arena_format(job->arena, "%s\n%.*s", change.node.data,
                           (int)str_find(change.text, '['), change.text.data);
    const uint32_t *earlier = strmap_find(&job->noted, key);
    if (earlier) {
        job->result->changes.items[*earlier] = change;
        return;
    }
    strmap_put(job->arena, &job->noted, key, job->result->changes.count);
    VEC_PUSH(job->arena, &job->result->changes, change);
}

static void add_finding(Job *job, Remark finding)
{
    Str key = arena_format(job->arena, "%s\n%s", finding.node.data, finding.text.data);
    if (strmap_find(&job->remarked, key))
        return;
    strmap_put(job->arena, &job->remarked, key, 0);
    VEC_PUSH(job->arena, &job->result->findings, finding);
}

void job_refuse(Job *job, const Node *node, const char *format, ...)
{
    Text text = {.arena = job->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    add_finding(job, remark_on(job, node, text_view(&text)));
}

Decision job_decision(const Job *job, const Node *node)
{
    Decision decision = DECISION_NONE;
    for (size_t i = 0; node && i < job->request->decision_count; i++)
        if (str_equal(job->request->decisions[i].node, node_label(job->model, node)))
            decision = job->request->decisions[i].decision;
    return decision;
}

Decision job_ask(Job *job, const Node *node, Str finding, const char *keeping,
                 const char *following)
{
    Decision decision = job_decision(job, node);
    if ((decision == DECISION_KEEP && keeping) || (decision == DECISION_FOLLOW && following))
        return decision;
    Remark remark = remark_on(job, node, finding);
    remark.keeping = arena_str(job->arena, str_of(keeping ? keeping : ""));
    remark.following = arena_str(job->arena, str_of(following ? following : ""));
    add_finding(job, remark);
    return DECISION_NONE;
}

void job_forget_findings(Job *job)
{
    job->result->findings.count = 0;
    job->remarked = (StrMap){0};
}

static const FreeAxis *axis_of_symbol(const Job *job, const Sym *sym, SymbolId id)
{
    for (uint32_t i = 0; i < job->axes.count; i++)
        if (str_equal(job->axes.items[i].name, sym_symbol(sym, id)->name))
            return &job->axes.items[i];
    return NULL;
}

int64_t job_evaluate(const Job *job, const Sym *sym, Expr size, int64_t batch)
{
    int64_t number = size_number(sym, size);
    if (number >= 0 || size == EXPR_UNKNOWN)
        return number;
    Arena *scratch = &job->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, size, scratch, &ids);
    int64_t *values = NEW_ARRAY(scratch, int64_t, sym_symbol_count(sym));
    bool is_number = true;
    for (uint32_t i = 0; is_number && i < ids.count; i++) {
        const FreeAxis *axis = axis_of_symbol(job, sym, ids.items[i]);
        is_number = axis;
        if (axis)
            values[ids.items[i]] = axis->is_batch && batch ? batch : axis->example;
    }
    is_number = is_number && expr_evaluate(sym, size, values, &number);
    arena_release(scratch, mark);
    return is_number ? number : -1;
}

bool job_mentions_free_axis(const Job *job, const Sym *sym, Expr size)
{
    if (size == EXPR_UNKNOWN || !expr_has_kind(sym, size, SYMBOL_INPUT))
        return false;
    Arena *scratch = &job->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, size, scratch, &ids);
    bool mentions = false;
    for (uint32_t i = 0; i < ids.count; i++)
        mentions |= axis_of_symbol(job, sym, ids.items[i]) != NULL;
    arena_release(scratch, mark);
    return mentions;
}

void job_expect(Job *job, ValueId id, const Sym *sym, Shape shape, int64_t batch)
{
    if (!shape_has_rank(shape))
        return;
    int64_t *sizes = NEW_ARRAY(job->arena, int64_t, (size_t)shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        sizes[axis] = job_evaluate(job, sym, shape.sizes[axis], batch);
    VEC_PUSH(job->arena, &job->expectations, (Expectation){id, shape.rank, sizes, batch});
}

const char *job_shape_text(const Job *job, Sym *sym, Shape shape)
{
    Text text = {.arena = job->arena};
    text_char(&text, '[');
    for (int axis = 0; axis < shape.rank; axis++) {
        text_add(&text, axis ? ", " : "");
        text_str(&text, expr_text(sym, shape.sizes[axis]));
    }
    text_char(&text, ']');
    return text_view(&text).data;
}
