#include "formats/onnx/scope.h"

void names_prefetch(const Names *names, Str name)
{
    __builtin_prefetch(&names->visible.slots[hash_str(name) & names->visible.mask], 1);
}

static _Noreturn void fail_defined_twice(const Model *model, const Value *first, const Node *second)
{
    if (!second)
        fail(model->arena->context, ERROR_MALFORMED, "%s: two inputs are named \"%.*s\"",
             model->path.data, STR_ARG(first->name));
    node_fail(model, second, ERROR_MALFORMED, "its output \"%.*s\" is already %s",
              STR_ARG(first->name),
              first->producer ? "produced by a node" : "an input or an initializer");
}

void names_hide(Names *names, ValueId earlier, uint32_t hash, const Node *producer)
{
    if (earlier >= names->first_local)
        fail_defined_twice(names->model, model_value(names->model, earlier), producer);
    VEC_PUSH(names->arena, &names->hidden, earlier);
    table_remove(&names->visible, hash, earlier);
}

void names_check(const Names *names)
{
    if (!names->early_uses.count)
        return;
    const Model *model = names->model;
    EarlyUse use = names->early_uses.items[0];
    if (use.reader)
        node_fail(model, use.reader, ERROR_MALFORMED, "nothing produces its input \"%.*s\"",
                  STR_ARG(use.name));
    fail(model->arena->context, ERROR_MALFORMED, "%s: nothing produces the output \"%.*s\"",
         model->path.data, STR_ARG(use.name));
}

typedef enum __attribute__((packed)) { UNSEEN, WAITING, PLACED } SortState;

/* A depth-first search with its own stack, since a chain of nodes may be millions long. */
typedef struct {
    const Model *model;
    Arena *arena;
    const Node *first; /* A block's nodes lie in one array. */
    uint32_t count;
    SortState *states;
    VEC(uint32_t) stack;
    const Node *reader;
} Sorter;

static void push_producer(void *user, ValueId id)
{
    Sorter *sorter = user;
    const Value *value = model_value(sorter->model, id);
    uintptr_t index = ((uintptr_t)value->producer - (uintptr_t)sorter->first) / sizeof(Node);
    if (index >= sorter->count)
        return;
    if (sorter->states[index] == WAITING)
        node_fail(sorter->model, sorter->reader, ERROR_MALFORMED,
                  "the graph has a cycle: its input \"%.*s\" depends on its own result",
                  STR_ARG(value->name));
    if (sorter->states[index] == UNSEEN)
        VEC_PUSH(sorter->arena, &sorter->stack, (uint32_t)index);
}

static void sort_nodes(const Names *names, Block *block)
{
    Node *first = block->nodes.items[0];
    Sorter sorter = {names->model, names->arena, first, .count = block->nodes.count};
    sorter.states = NEW_ARRAY(sorter.arena, SortState, sorter.count);
    block->nodes.count = 0;
    for (uint32_t root = 0; root < sorter.count; root++) {
        VEC_PUSH(sorter.arena, &sorter.stack, root);
        while (sorter.stack.count) {
            uint32_t index = VEC_LAST(&sorter.stack);
            if (sorter.states[index] == UNSEEN) {
                sorter.states[index] = WAITING;
                sorter.reader = first + index;
                node_visit_reads(sorter.reader, push_producer, &sorter);
                continue;
            }
            if (sorter.states[index] == WAITING)
                block->nodes.items[block->nodes.count++] = first + index;
            sorter.states[index] = PLACED;
            sorter.stack.count--;
        }
    }
}

Scope scope_open(Names *names, size_t expected_values)
{
    Model *model = names->model;
    Scope scope = {names->first_local, names->hidden.count, names->early_uses.count};
    names->first_local = model->values.count;
    table_reserve(names->arena, &names->visible, names->visible.count + expected_values);
    VEC_RESERVE(model->arena, &model->values, model->values.count + expected_values * 9 / 8);
    return scope;
}

void scope_close(Names *names, Scope scope, Block *block)
{
    uint32_t left = scope.early_use_count;
    for (uint32_t i = left; i < names->early_uses.count; i++) {
        EarlyUse use = names->early_uses.items[i];
        *use.slot = names_find(names, use.name);
        if (*use.slot == NO_VALUE)
            names->early_uses.items[left++] = use;
    }
    if (left < names->early_uses.count)
        sort_nodes(names, block);
    names->early_uses.count = left;
}

static void forget_values(Names *names, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] != NO_VALUE)
            table_remove(&names->visible, hash_str(model_value(names->model, ids[i])->name),
                         ids[i]);
}

void scope_forget(Names *names, Scope scope, const Block *block)
{
    forget_values(names, block->inputs.items, block->inputs.count);
    forget_values(names, block->constants.items, block->constants.count);
    for (uint32_t i = 0; i < block->nodes.count; i++)
        forget_values(names, block->nodes.items[i]->outputs, block->nodes.items[i]->output_count);
    while (names->hidden.count > scope.hidden_count) {
        ValueId id = names->hidden.items[--names->hidden.count];
        table_insert(names->arena, &names->visible, hash_str(model_value(names->model, id)->name),
                     id);
    }
    names->first_local = scope.outer_first_local;
}
