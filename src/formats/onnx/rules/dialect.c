/* Finds the rule for an operator and version. */
#include "formats/onnx/onnx.h"
#include "formats/onnx/rules/tables.h"
#include "infer/walk/control.h"

#include <inttypes.h>

static const RuleTable *const standard[] = {
    &onnx_generator_rules,     &onnx_layout_rules,    &onnx_elementwise_rules,
    &onnx_slice_rules,         &onnx_index_rules,     &onnx_linear_rules,
    &onnx_normalization_rules, &onnx_reduction_rules, &onnx_control_rules,
    &onnx_convolution_rules,   &onnx_image_rules,     &onnx_search_rules,
    &onnx_attention_rules,     &onnx_recurrent_rules, &onnx_sequence_rules,
    &onnx_signal_rules,        &onnx_text_rules,
};
static const RuleTable *const ml[] = {&onnx_ml_rules};
static const RuleTable *const preview[] = {&onnx_preview_rules};
static const RuleTable *const training[] = {&onnx_training_rules};

static const OnnxDomain domains[] = {
    {"", 27, standard, COUNT_OF(standard)},
    {"ai.onnx.ml", 5, ml, COUNT_OF(ml)},
    {"ai.onnx.preview", 1, preview, COUNT_OF(preview)},
    {"ai.onnx.preview.training", 1, training, COUNT_OF(training)},
};

const OnnxDomain *onnx_domains(size_t *count)
{
    *count = COUNT_OF(domains);
    return domains;
}

/* An operator's rows are neighbours, oldest first. The oldest also serves earlier operator sets, in
 * which ONNX Runtime has some operators ahead of the standard. */
static const OpRule *find_row(const RuleTable *table, Str name, int64_t version)
{
    const OpRule *found = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const OpRule *row = &table->rows[i];
        if (row->name[0] == name.data[0] && str_is(name, row->name)) {
            if (!found || row->since <= version)
                found = row;
        } else if (found) {
            break;
        }
    }
    return found;
}

static const OpRule *find_in_domain(const OnnxDomain *domain, Walk *walk, const Op *op)
{
    int64_t version = op->version ? op->version : domain->newest;
    const OpRule *found = NULL;
    for (size_t i = 0; !found && i < domain->table_count; i++)
        found = find_row(domain->tables[i], op->name, version);
    if (found && version > domain->newest)
        walk_warn(walk, NULL, "opset %" PRId64 " of %s is newer than %d, whose rules are used",
                  version, domain->name[0] ? domain->name : "ai.onnx", domain->newest);
    return found;
}

static const OpRule *newest_rule(Str name)
{
    return name.size ? find_in_domain(domains, NULL, &(Op){.name = name}) : NULL;
}

static const OpRule *find_standard(Walk *walk, const Op *op)
{
    for (size_t i = 0; op->name.size && i < COUNT_OF(domains); i++)
        if (str_is(op->domain, domains[i].name))
            return find_in_domain(&domains[i], walk, op);
    return NULL;
}

/* The runtime prefers its own kernel to a function of the same name. A function of any other domain
 * is no reason to load the library. */
static const OpRule *find_rule(const Dialect *dialect, Walk *walk, const Node *node)
{
    const Op *op = node->op;
    if (!registry_overrides(dialect->state, STYLE_ONNX, op)) {
        const OpRule *found = find_standard(walk, op);
        if (found || (op->function && !str_is(op->domain, "com.microsoft")))
            return found;
    }
    return registry_find(dialect->state, walk_analysis(walk)->arena, STYLE_ONNX, op);
}

static void advise(const Dialect *dialect, Text *warning, const Model *model, const Node *node)
{
    (void)dialect;
    registry_print_skeleton(warning, STYLE_ONNX, model, node);
}

Dialect onnx_dialect(Registry *registry)
{
    return (Dialect){.find_rule = find_rule,
                     .standard_rule = newest_rule,
                     .advise = advise,
                     .doubt = onnx_doubt_operands,
                     .loader_test = onnx_loader_test,
                     .state = registry,
                     .has_unchecked_inputs = true};
}

void onnx_visit_operators(OperatorVisitor visit, void *user)
{
    for (const OnnxDomain *domain = domains; domain < domains + COUNT_OF(domains); domain++)
        for (size_t i = 0; i < domain->table_count; i++)
            for (size_t j = 0; j < domain->tables[i]->count; j++) {
                const OpRule *row = &domain->tables[i]->rows[j];
                visit(user, &(Op){str_of(domain->name), str_of(row->name), .version = row->since});
            }
}
