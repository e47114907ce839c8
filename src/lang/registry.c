#include "lang/registry.h"

#include "base/embedded.h"
#include "infer/walk/control.h"
#include "lang/bind.h"

static const char *const folders[STYLE_COUNT] = {"aten/", "onnxruntime/", "caffe2/"};

struct Registry {
    Arena arena;
    Arena work; /* For the rule that is running. */
    Scope *builtins;
    Scope *library[STYLE_COUNT];
    Scope *newest; /* Of the user's files. */
    uint32_t generation;
};

typedef struct {
    OpRule rule;
    Registry *registry;
    bool chooses; /* The node names no overload. */
    VEC(Candidate) candidates;
} Found;

/* A structure that holds its own arena, which must not be overwritten by an older copy. */
static void *new_with_arena(Context *context, size_t size)
{
    Arena arena;
    arena_init(&arena, context);
    Arena *owner = arena_zeroed(&arena, size);
    *owner = arena;
    return owner;
}

static void free_with_arena(void *owner)
{
    if (owner) {
        Arena arena = *(Arena *)owner;
        arena_free(&arena);
    }
}

Registry *registry_new(Context *context)
{
    Registry *registry = new_with_arena(context, sizeof(Registry));
    arena_init(&registry->work, context);
    return registry;
}

void registry_free(Registry *registry)
{
    if (!registry)
        return;
    while (registry->newest) {
        Scope *scope = registry->newest;
        registry->newest = scope->older;
        free_with_arena(scope);
    }
    for (int style = 0; style < STYLE_COUNT; style++)
        free_with_arena(registry->library[style]);
    free_with_arena(registry->builtins);
    arena_free(&registry->work);
    free_with_arena(registry);
}

/* A failure frees it, until the cleanup is dismissed. */
static Scope *begin_scope(Registry *registry, Scope *builtins, Cleanup *cleanup)
{
    Context *context = registry->arena.context;
    Scope *scope = new_with_arena(context, sizeof(Scope));
    cleanup_push(context, cleanup, free_with_arena, scope);
    scope->builtins = builtins;
    return scope;
}

static Scope *builtin_scope(Registry *registry)
{
    if (!registry->builtins) {
        Cleanup cleanup;
        Scope *scope = begin_scope(registry, NULL, &cleanup);
        scope_add_builtins(scope);
        cleanup_dismiss(registry->arena.context);
        registry->builtins = scope;
    }
    return registry->builtins;
}

static Scope *library_scope(Registry *registry, RuleStyle style)
{
    if (!registry->library[style]) {
        Cleanup cleanup;
        Scope *scope = begin_scope(registry, builtin_scope(registry), &cleanup);
        scope->is_library = true;
        for (size_t i = 0; i < embedded_rules.count; i++) {
            const EmbeddedFile *file = &embedded_rules.files[i];
            if (str_starts_with(file->name, str_of(folders[style])))
                scope_index(scope, (Source){file->name, file->bytes});
        }
        cleanup_dismiss(registry->arena.context);
        registry->library[style] = scope;
    }
    return registry->library[style];
}

/* As in Python, a lone carriage return ends a line too. */
static Str copy_text(Arena *arena, Str text)
{
    Str copy = arena_str(arena, text);
    for (char *c = (char *)copy.data; c < copy.data + copy.size; c++)
        if (c[0] == '\r' && c[1] != '\n')
            *c = '\n';
    return copy;
}

void registry_load(Registry *registry, Source source)
{
    Cleanup cleanup;
    Scope *scope = begin_scope(registry, builtin_scope(registry), &cleanup);
    scope_index(scope, (Source){arena_str(&scope->arena, source.name),
                                copy_text(&scope->arena, source.text)});
    scope_check(scope);
    cleanup_dismiss(registry->arena.context);
    scope->older = registry->newest;
    registry->newest = scope;
    registry->generation++;
}

uint32_t registry_generation(const Registry *registry)
{
    return registry->generation;
}

void registry_check_library(Registry *registry)
{
    for (int style = 0; style < STYLE_COUNT; style++)
        scope_check(library_scope(registry, (RuleStyle)style));
    scope_check(builtin_scope(registry));
}

static bool is_special(Str name)
{
    return name.size > 4 && str_starts_with(name, STR("__")) && str_ends_with(name, STR("__"));
}

static Str twin_name(Arena *arena, Str name)
{
    if (is_special(name))
        return arena_format(arena, "__i%.*s", STR_ARG(str_slice(name, 2, name.size)));
    return arena_format(arena, "%.*s_", STR_ARG(name));
}

/* The name whose twin this would be, or an empty one. */
static Str name_before_twin(Arena *arena, Str name)
{
    if (is_special(name) && name.data[2] == 'i')
        return arena_format(arena, "__%.*s", STR_ARG(str_slice(name, 3, name.size)));
    return str_slice(name, 0, str_ends_with(name, STR("_")) ? name.size - 1 : 0);
}

static bool serves(const Binding *binding, RuleStyle style, const Op *op)
{
    const Declaration *declaration = binding->declaration;
    if (declaration->reader.style != style ||
        !str_equal(binding->domain, str_is(op->domain, "ai.onnx") ? STR("") : op->domain))
        return false;
    if (style != STYLE_TORCH)
        return declaration->since <= op->version;
    return !op->overload.size ||
           str_equal(binding->overload, str_is(op->overload, "default") ? STR("") : op->overload);
}

static void collect(Arena *arena, Found *found, const Scope *scope, RuleStyle style, const Op *op)
{
    for (const Binding *each = scope_first_binding(scope, op->name); each; each = each->next)
        if (serves(each, style, op))
            VEC_PUSH(arena, &found->candidates, {each, false});
    Str original = style == STYLE_TORCH ? name_before_twin(arena, op->name) : (Str){0};
    for (const Binding *each = original.size ? scope_first_binding(scope, original) : NULL; each;
         each = each->next)
        if (each->declaration->has_twin && serves(each, style, op))
            VEC_PUSH(arena, &found->candidates, {each, true});
}

bool registry_overrides(const Registry *registry, RuleStyle style, const Op *op)
{
    Arena *scratch = &registry->arena.context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Found found = {0};
    for (const Scope *scope = registry->newest; scope; scope = scope->older)
        collect(scratch, &found, scope, style, op);
    arena_release(scratch, mark);
    return found.candidates.count;
}

static Effects candidate_effects(Candidate candidate, const Node *node)
{
    const Schema *schema = candidate.binding->declaration->schema;
    Effects effects = {0};
    for (uint32_t i = 0; i < node->input_count && i < 64; i++) {
        int argument = schema_argument_of(schema, node, i);
        if (argument < 0)
            continue;
        const Formal *formal = &schema->arguments.items[argument];
        bool is_target = candidate.is_twin && argument == 0;
        effects.written |= (uint64_t)(formal->is_written || is_target) << i;
        effects.aliased |= (uint64_t)(formal->is_aliased || is_target) << i;
    }
    effects.returns_written = candidate.is_twin;
    for (uint32_t i = 0; i < schema->results.count; i++)
        effects.returns_written |= schema->results.items[i].is_written;
    return effects;
}

/* Whether some overload takes so many arguments, the last of them perhaps a tensor. */
static bool takes(const Found *found, uint32_t count, bool ends_in_tensor)
{
    for (uint32_t i = 0; i < found->candidates.count; i++) {
        const Schema *schema = found->candidates.items[i].binding->declaration->schema;
        if (schema->is_open)
            return true;
        if (schema->arguments.count != count)
            continue;
        HintKind last = hint_unwrapped(VEC_LAST(&schema->arguments).type)->kind;
        if (!ends_in_tensor || last == HINT_TENSOR || last == HINT_ANY)
            return true;
    }
    return false;
}

bool registry_has_out_arguments(const OpRule *rule, const Node *node)
{
    const Found *found = rule->data;
    return node->output_count && node->input_count > node->output_count &&
           !takes(found, node->input_count, true) &&
           takes(found, node->input_count - node->output_count, false);
}

Effects registry_effects(const OpRule *rule, const Node *node)
{
    const Found *found = rule->data;
    Effects all = {0};
    for (uint32_t i = 0; i < found->candidates.count; i++) {
        Effects effects = candidate_effects(found->candidates.items[i], node);
        all.written |= effects.written;
        all.aliased |= effects.aliased;
        all.returns_written |= effects.returns_written;
    }
    return all;
}

/* The first that fits best. None if an input of unknown type leaves the choice open. */
static const Candidate *choose(Rule *rule, const Found *found)
{
    const Candidate *best = NULL;
    Fit best_fit = FIT_NO;
    bool is_open = false;
    for (uint32_t i = 0; i < found->candidates.count && best_fit != FIT_EXACT; i++) {
        const Candidate *candidate = &found->candidates.items[i];
        Fit fit = schema_fit(rule, candidate->binding->declaration->schema);
        is_open |= best && fit != FIT_NO && (fit == FIT_MAYBE || best_fit == FIT_MAYBE) &&
                   !(str_equal(best->binding->overload, candidate->binding->overload));
        if (fit < best_fit) {
            best = candidate;
            best_fit = fit;
        }
    }
    if (!best)
        walk_warn(rule->walk, rule->node,
                  "no rule takes such arguments, so its results are unknown");
    return is_open && best_fit != FIT_EXACT ? NULL : best;
}

bool registry_apply(const OpRule *found_rule, Rule *rule, Effects *effects)
{
    const Found *found = found_rule->data;
    const Candidate *candidate = found->chooses ? choose(rule, found) : found->candidates.items;
    if (!candidate) {
        *effects = registry_effects(found_rule, rule->node);
        return false;
    }
    Declaration *declaration = candidate->binding->declaration;
    declaration_check(declaration);
    *effects = candidate_effects(*candidate, rule->node);
    run_candidate(rule, &found->registry->work, *candidate, bind_arguments(rule, declaration));
    return true;
}

static void infer_found(Rule *rule)
{
    Effects effects;
    registry_apply(rule->op, rule, &effects);
}

static OpProperties candidate_properties(Candidate candidate)
{
    const Schema *schema = declaration_schema(candidate.binding->declaration);
    OpProperties properties = candidate.binding->declaration->properties;
    /* An operator without results is called for what it checks or changes. */
    bool writes =
        candidate.is_twin || properties.storage == STORAGE_MUTATE || !schema->results.count;
    for (uint32_t i = 0; i < schema->arguments.count; i++)
        writes |= schema->arguments.items[i].is_written;
    if (writes && properties.purity != PURITY_UNKNOWN)
        properties.purity = properties.purity == PURITY_RANDOM ? PURITY_UNKNOWN : PURITY_EFFECT;
    /* The twin of a view, such as `unsqueeze_`, stays a view. */
    if (candidate.is_twin && schema->arguments.count && !schema->arguments.items[0].is_aliased)
        properties.storage = STORAGE_MUTATE;
    return properties;
}

/* `max` and `where` each name a reduction and an elementwise operator. Both read all of their first
 * input. */
static Effort common_effort(OpProperties a, OpProperties b)
{
    bool a_reads_all = a.elementwise || a.effort == EFFORT_PER_INPUT;
    bool b_reads_all = b.elementwise || b.effort == EFFORT_PER_INPUT;
    return a.effort == b.effort         ? a.effort
           : a_reads_all && b_reads_all ? EFFORT_PER_INPUT
                                        : EFFORT_UNSTATED;
}

/* What holds whichever of two overloads a node takes. */
static OpProperties common_properties(OpProperties a, OpProperties b)
{
    Purity purity = a.purity == b.purity || b.purity == PURITY_PURE ? a.purity
                    : a.purity == PURITY_PURE                       ? b.purity
                                                                    : PURITY_UNKNOWN;
    return (OpProperties){purity, a.storage == b.storage ? a.storage : STORAGE_OWN,
                          a.elementwise == b.elementwise ? a.elementwise : ELEMENTWISE_NO,
                          common_effort(a, b), a.states_failures && b.states_failures};
}

/* Of several versions, the latest that serves. */
static void keep_latest(Found *found)
{
    Candidate *candidates = found->candidates.items;
    for (uint32_t i = 1; i < found->candidates.count; i++)
        if (candidates[i].binding->declaration->since > candidates->binding->declaration->since)
            candidates[0] = candidates[i];
    found->candidates.count = 1;
}

const OpRule *registry_find(Registry *registry, Arena *arena, RuleStyle style, const Op *op)
{
    Found found = {.registry = registry, .chooses = style == STYLE_TORCH && !op->overload.size};
    for (const Scope *scope = registry->newest; scope; scope = scope->older)
        if (found.chooses || !found.candidates.count)
            collect(arena, &found, scope, style, op);
    if (found.chooses || !found.candidates.count)
        collect(arena, &found, library_scope(registry, style), style, op);
    if (!found.candidates.count)
        return NULL;
    if (!found.chooses)
        keep_latest(&found);

    Found *kept = arena_copy(arena, &found, sizeof found);
    kept->rule = (OpRule){arena_str(arena, op->name).data, .inputs = {0, MANY},
                          .outputs = {0, MANY}, .infer = infer_found, .data = kept};
    OpProperties *properties = &kept->rule.properties;
    *properties = candidate_properties(found.candidates.items[0]);
    for (uint32_t i = 1; i < found.candidates.count; i++)
        *properties =
            common_properties(*properties, candidate_properties(found.candidates.items[i]));
    return &kept->rule;
}

static void visit_scope(const Scope *scope, OperatorVisitor visit, void *user)
{
    for (uint32_t i = 0; i < scope->bindings.count; i++) {
        const Binding *binding = scope->bindings.items[i];
        const Declaration *declaration = binding->declaration;
        Op op = {binding->domain, binding->name, binding->overload, .version = declaration->since};
        visit(user, &op);
        if (declaration->has_twin) {
            op.name = twin_name(&scope->arena.context->scratch, op.name);
            visit(user, &op);
        }
    }
}

void registry_visit_library(Registry *registry, OperatorVisitor visit, void *user)
{
    for (int style = 0; style < STYLE_COUNT; style++)
        visit_scope(library_scope(registry, (RuleStyle)style), visit, user);
}

LoadSummary registry_visit_loaded(const Registry *registry, OperatorVisitor visit, void *user)
{
    LoadSummary summary = {0};
    for (const Scope *scope = registry->newest; scope; scope = scope->older) {
        visit_scope(scope, visit, user);
        summary.skipped += scope->skipped_statements;
        for (uint32_t i = 0; i < scope->routines.count; i++)
            summary.functions += !scope->routines.items[i]->is_constant;
    }
    return summary;
}
