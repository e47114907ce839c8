/* Looking names up, and bringing definitions to the stage that their use needs. */
#include "lang/scope.h"

#include "lang/parser.h"

void scope_add_builtins(Scope *scope)
{
    static const Builtin *const tables[] = {
        python_builtins, list_builtins,    tensor_builtins,   knowledge_builtins, shape_builtins,
        axis_builtins,   element_builtins, move_builtins,     layer_builtins,     ledger_builtins,
        torch_builtins,  caffe2_builtins,  standard_builtins,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Builtin *row = tables[i]; row->signature; row++) {
            Source *source = NEW(&scope->arena, Source);
            *source = (Source){STR("built-in"), str_of(row->signature)};
            size_t bracket = str_find(source->text, '(');
            Routine *routine = NEW(&scope->arena, Routine);
            *routine = (Routine){str_slice(source->text, 0, bracket), scope, source,
                                 (uint32_t)bracket, .builtin = row};
            strmap_put(&scope->arena, &scope->names, routine->name, scope->routines.count);
            VEC_PUSH(&scope->arena, &scope->routines, routine);
        }
    }
}

Routine *scope_find(const Scope *scope, Str name)
{
    for (; scope; scope = scope->builtins) {
        const uint32_t *index = strmap_find(&scope->names, name);
        if (index)
            return scope->routines.items[*index];
    }
    return NULL;
}

const Binding *scope_first_binding(const Scope *scope, Str name)
{
    const uint32_t *index = strmap_find(&scope->first_bindings, name);
    return index ? scope->bindings.items[*index] : NULL;
}

const Code *routine_parsed(Routine *routine)
{
    if (routine->stage >= ROUTINE_PARSED)
        return routine->code;
    Code *code = parse_routine(&routine->scope->arena, routine);
    for (uint32_t i = 0; i < code->parameter_count; i++)
        code->locals.items[i].hint =
            annotation_hint(routine, code->locals.items[i].annotation, true);
    code->result = annotation_hint(routine, code->result_annotation, true);
    routine->code = code;
    routine->stage = ROUTINE_PARSED;
    return code;
}

/* The checker changes the tree as it goes, so one that it left halfway must be parsed again. */
static void forget_tree(void *routine)
{
    ((Routine *)routine)->stage = ROUTINE_INDEXED;
}

const Code *routine_checked(Routine *routine)
{
    if (routine->stage == ROUTINE_CHECKED)
        return routine->code;
    Context *context = routine->scope->arena.context;
    routine_parsed(routine);
    Cleanup cleanup;
    cleanup_push(context, &cleanup, forget_tree, routine);
    check_routine(routine);
    cleanup_dismiss(context);
    routine->stage = ROUTINE_CHECKED;
    return routine->code;
}

const Schema *declaration_schema(Declaration *declaration)
{
    if (!declaration->schema) {
        SchemaReader reader = declaration->reader;
        declaration->schema = schema_read(&reader, &declaration->routine->scope->arena);
    }
    return declaration->schema;
}

/* Whether values pass between a schema's type and a function's, in either direction. */
static bool types_correspond(const Hint *schema, const Hint *function)
{
    schema = hint_unwrapped(schema);
    function = hint_unwrapped(function);
    if (schema->kind == HINT_TENSOR && hint_is_list(function))
        return hint_accepts(hint_plain(HINT_SHAPE), function);
    if (hint_is_list(schema) && hint_is_list(function))
        return types_correspond(schema->member, function->member);
    if (hint_is_list(schema) && function->kind == HINT_TUPLE)
        return true;
    if (schema->kind == HINT_DTYPE || function->kind == HINT_DTYPE)
        if (schema->kind == HINT_INT || function->kind == HINT_INT)
            return true;
    return function->kind == HINT_NONE || hint_accepts(function, schema) ||
           hint_accepts(schema, function);
}

static int find_source(const Schema *schema, const Code *code, uint32_t parameter)
{
    if (parameter < code->positional_count)
        return parameter < schema->arguments.count ? (int)parameter : -1;
    for (uint32_t i = 0; i < schema->arguments.count; i++)
        if (str_equal(schema->arguments.items[i].name, code->locals.items[parameter].name))
            return (int)i;
    return -1;
}

static size_t schema_line(const Declaration *declaration)
{
    return source_line(declaration->reader.source, declaration->reader.offset);
}

static void check_parameter(const Declaration *declaration, const Local *parameter, int source)
{
    const Routine *routine = declaration->routine;
    Arena *scratch = &declaration->reader.context->scratch;
    if (source < 0 && !parameter->fallback)
        ROUTINE_FAIL(routine, parameter->offset,
                     "the schema on line %zu has no argument for `%.*s`", schema_line(declaration),
                     STR_ARG(parameter->name));
    if (source < 0)
        return;
    const Formal *formal = &declaration->schema->arguments.items[source];
    bool loses_none = formal->type->kind == HINT_OPTIONAL &&
                      parameter->hint->kind != HINT_OPTIONAL && parameter->hint->kind != HINT_ANY;
    if (loses_none || !types_correspond(formal->type, parameter->hint))
        ROUTINE_FAIL(
            routine, parameter->offset,
            "`%.*s` is annotated %s, but the schema on line %zu gives it `%.*s`, of type %s",
            STR_ARG(parameter->name), hint_text(scratch, parameter->hint), schema_line(declaration),
            STR_ARG(formal->name), hint_text(scratch, formal->type));
}

static bool results_correspond(const FormalVec *results, const Hint *given)
{
    given = hint_unwrapped(given);
    if (!results->count || given->kind == HINT_ANY)
        return true;
    if (results->count == 1)
        return types_correspond(results->items[0].type, given) ||
               (given->kind == HINT_TUPLE && hint_accepts(hint_plain(HINT_SHAPE), given));
    if (given->kind != HINT_TUPLE || given->count != results->count)
        return false;
    for (uint32_t i = 0; i < results->count; i++)
        if (!types_correspond(results->items[i].type, given->items[i]))
            return false;
    return true;
}

void declaration_check(Declaration *declaration)
{
    if (declaration->sources)
        return;
    Routine *routine = declaration->routine;
    const Schema *schema = declaration_schema(declaration);
    const Code *code = routine_checked(routine);
    int *sources = NEW_ARRAY(&routine->scope->arena, int, code->parameter_count + 1);
    for (uint32_t i = 0; i < code->parameter_count; i++) {
        sources[i] = find_source(schema, code, i);
        check_parameter(declaration, &code->locals.items[i], sources[i]);
    }
    const Hint *given = code->result_annotation ? code->result : code->returned;
    if (!results_correspond(&schema->results, given))
        ROUTINE_FAIL(
            routine, routine->offset,
            "this function returns %s, which does not fit the %u result%s of the schema on "
            "line %zu",
            hint_text(&declaration->reader.context->scratch, given), schema->results.count,
            schema->results.count == 1 ? "" : "s", schema_line(declaration));
    if (declaration->has_twin && (!schema->arguments.count || schema->results.count != 1))
        ROUTINE_FAIL(routine, declaration->reader.offset,
                     "`inplace` needs a schema with an argument and one result");
    declaration->sources = sources;
}

static void check_unique(const Binding *binding)
{
    const Declaration *declaration = binding->declaration;
    for (const Binding *other = binding->next; other; other = other->next)
        if (str_equal(other->domain, binding->domain) &&
            str_equal(other->overload, binding->overload) &&
            other->declaration->reader.style == declaration->reader.style &&
            other->declaration->since == declaration->since)
            ROUTINE_FAIL(other->declaration->routine, other->declaration->reader.offset,
                         "`%.*s%s%.*s` already has a rule, at %.*s:%zu", STR_ARG(binding->name),
                         binding->overload.size ? "." : "", STR_ARG(binding->overload),
                         STR_ARG(declaration->reader.source->name), schema_line(declaration));
}

void scope_check(Scope *scope)
{
    for (uint32_t i = 0; i < scope->bindings.count; i++)
        declaration_schema(scope->bindings.items[i]->declaration);
    for (uint32_t i = 0; i < scope->routines.count; i++) {
        Routine *routine = scope->routines.items[i];
        if (scope->is_library && scope_find(scope->builtins, routine->name))
            ROUTINE_FAIL(routine, routine->offset, "`%.*s` hides a built-in",
                         STR_ARG(routine->name));
        const Code *code = routine_parsed(routine);
        bool is_alias = routine->is_constant && routine->stage == ROUTINE_PARSED &&
                        annotation_hint(routine, code->body->value, false);
        if (!is_alias)
            routine_checked(routine);
    }
    for (uint32_t i = 0; i < scope->bindings.count; i++) {
        declaration_check(scope->bindings.items[i]->declaration);
        check_unique(scope->bindings.items[i]);
    }
}
