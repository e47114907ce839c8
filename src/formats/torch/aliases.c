/* Values join classes in the order of the nodes, so a tuple built at the end does not tie its
 * members together earlier. A loop's nodes all join before any of them is looked at. */
#include "formats/torch/aliases.h"

#include "base/hash.h"
#include "base/limits.h"

typedef enum {
    BY_IDENTITY,  /* Certainly one object. */
    BY_STORAGE,   /* May hold tensors that share memory. */
    BY_CONTAINER, /* May hold the same list or dictionary. */
    RELATION_COUNT,
} Relation;

typedef struct {
    ValueId parent;      /* NO_VALUE for a class's root. */
    ValueId first, last; /* A root's list of the members that are defined so far. */
    ValueId next;
    bool is_written; /* Of a root. */
} Member;

typedef struct {
    Member in[RELATION_COUNT];
    uint32_t defined, last_read; /* Positions in the order of the text. */
    uint32_t stamp;
    uint8_t depth; /* How many containers may lie one inside another in it, up to 2. */
    bool holds_tensors;
} Traced;

struct Aliases {
    Torch *torch;
    Arena *arena;
    const Model *model;
    Traced *values;
    uint32_t value_count; /* Passes add later ones. */
    VEC(Mutation) mutations;
    Table index;
    uint32_t position;
    size_t alias_count;
};

static Member *member_of(const Aliases *aliases, Relation relation, ValueId id)
{
    return &aliases->values[id].in[relation];
}

static ValueId root_of(const Aliases *aliases, Relation relation, ValueId id)
{
    for (Member *member; (member = member_of(aliases, relation, id))->parent; id = member->parent) {
        ValueId above = member_of(aliases, relation, member->parent)->parent;
        member->parent = above ? above : member->parent;
    }
    return id;
}

static void append_members(Aliases *aliases, Relation relation, Member *root, ValueId first,
                           ValueId last)
{
    if (!first)
        return;
    *(root->first ? &member_of(aliases, relation, root->last)->next : &root->first) = first;
    root->last = last;
}

static bool takes_part(const Aliases *aliases, Relation relation, ValueId id)
{
    const Traced *value = &aliases->values[id];
    return relation == BY_STORAGE ? value->holds_tensors
                                  : relation == BY_IDENTITY || value->depth > 0;
}

/* `*anchor` is the first value of the class, and is NO_VALUE until there is one. */
static void join(Aliases *aliases, Relation relation, ValueId *anchor, ValueId id)
{
    if (!takes_part(aliases, relation, id))
        return;
    ValueId joined = root_of(aliases, relation, id);
    *anchor = *anchor ? root_of(aliases, relation, *anchor) : joined;
    if (*anchor == joined)
        return;
    Member *root = member_of(aliases, relation, *anchor),
           *other = member_of(aliases, relation, joined);
    other->parent = *anchor;
    root->is_written |= other->is_written;
    append_members(aliases, relation, root, other->first, other->last);
}

static void join_all(Aliases *aliases, Relation relation, ValueId *anchor, const ValueId *ids,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        join(aliases, relation, anchor, ids[i]);
}

/* Links values of which one is passed on from the others, as the result of a branch is. */
static void join_flow(Aliases *aliases, bool is_certain, const ValueId *ids, size_t count)
{
    for (Relation relation = is_certain ? BY_IDENTITY : BY_STORAGE; relation < RELATION_COUNT;
         relation++)
        join_all(aliases, relation, &(ValueId){NO_VALUE}, ids, count);
}

static bool is_same(const Aliases *aliases, ValueId a, ValueId b)
{
    return root_of(aliases, BY_IDENTITY, a) == root_of(aliases, BY_IDENTITY, b);
}

static bool is_prim(const Node *node, const char *name)
{
    return str_is(node->op->name, name) && str_is(node->op->domain, "prim");
}

static bool link_branch(Aliases *aliases, const Node *node)
{
    if (!is_prim(node, "If") || node->attribute_count != 2)
        return false;
    const Block *then = node_block_at(node, 0), *otherwise = node_block_at(node, 1);
    if (!then || !otherwise || then->outputs.count != node->output_count ||
        otherwise->outputs.count != node->output_count)
        return false;
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId flow[] = {then->outputs.items[i], otherwise->outputs.items[i], node->outputs[i]};
        join_flow(aliases, is_same(aliases, flow[0], flow[1]), flow, COUNT_OF(flow));
    }
    return true;
}

static bool link_loop(Aliases *aliases, const Node *node)
{
    const Block *body = node->attribute_count == 1 ? node_block_at(node, 0) : NULL;
    uint32_t count = node->output_count;
    if (!body || !is_prim(node, "Loop") || node->input_count != count + 2 ||
        body->inputs.count != count + 1 || body->outputs.count != count + 1)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        ValueId flow[] = {body->inputs.items[i + 1], body->outputs.items[i + 1],
                          node->inputs[i + 2], node->outputs[i]};
        join_flow(aliases, is_same(aliases, flow[0], flow[1]), flow, COUNT_OF(flow));
    }
    return true;
}

static bool has_nested(const Aliases *aliases, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (aliases->values[ids[i]].depth > 1)
            return true;
    return false;
}

static void join_operands(Aliases *aliases, Relation relation, const Node *node, uint32_t inputs)
{
    ValueId anchor = NO_VALUE;
    join_all(aliases, relation, &anchor, node->inputs, inputs);
    join_all(aliases, relation, &anchor, node->outputs, node->output_count);
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        if (block) {
            join_all(aliases, relation, &anchor, block->inputs.items, block->inputs.count);
            join_all(aliases, relation, &anchor, block->outputs.items, block->outputs.count);
        }
    }
}

/* The nodes of its blocks are linked already. */
static void link_node(Aliases *aliases, const Node *node, const NodeEffects *effects)
{
    if (!node->input_count || link_branch(aliases, node) || link_loop(aliases, node))
        return;
    if (effects->returns_first && node->output_count)
        join_flow(aliases, true, (ValueId[]){node->inputs[0], node->outputs[0]}, 2);
    if (effects->sharing)
        join_operands(aliases, BY_STORAGE, node,
                      effects->sharing == SHARES_ALL ? node->input_count : 1);
    /* An operator makes a new list, so only one inside another can be passed on. */
    if (effects->write == WRITE_ANYTHING || has_nested(aliases, node->inputs, node->input_count) ||
        has_nested(aliases, node->outputs, node->output_count))
        join_operands(aliases, BY_CONTAINER, node, node->input_count);
}

static void link_blocks(Aliases *aliases, const Node *node)
{
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++) {
            const Node *inner = block->nodes.items[j];
            NodeEffects effects = torch_effects(aliases->torch, inner);
            link_blocks(aliases, inner);
            link_node(aliases, inner, &effects);
        }
    }
}

static bool may_repeat(const Node *node)
{
    return (node->flags & NODE_HAS_BLOCKS) && !is_prim(node, "If");
}

/* Lifetimes. Each node takes a position before its blocks and one after, as does each block. */

typedef struct {
    Aliases *aliases;
    uint32_t start;
} Repetition;

static void read_again(void *user, ValueId id)
{
    const Repetition *loop = user;
    Traced *value = &loop->aliases->values[id];
    if (value->defined < loop->start)
        value->last_read = loop->aliases->position;
}

static void time_block(Aliases *aliases, const Block *block)
{
    Traced *values = aliases->values;
    aliases->position++;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        values[block->inputs.items[i]].defined = aliases->position;
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        Repetition loop = {aliases, ++aliases->position};
        for (uint32_t j = 0; j < node->input_count; j++)
            values[node->inputs[j]].last_read = aliases->position;
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                time_block(aliases, node_block_at(node, j));
        aliases->position++;
        if (may_repeat(node))
            node_visit_reads(node, read_again, &loop);
        for (uint32_t j = 0; j < node->output_count; j++)
            values[node->outputs[j]].defined = aliases->position;
    }
    aliases->position++;
    for (uint32_t i = 0; i < block->outputs.count; i++)
        values[block->outputs.items[i]].last_read = aliases->position;
}

/* The sweep finds the changes. It numbers positions just as the lifetimes above do. */

static void define(Aliases *aliases, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (Relation relation = BY_STORAGE; relation < RELATION_COUNT; relation++)
            if (takes_part(aliases, relation, ids[i])) {
                Member *root = member_of(aliases, relation, root_of(aliases, relation, ids[i]));
                append_members(aliases, relation, root, ids[i], ids[i]);
            }
}

/* Adds the members of the target's class that are read again, and drops the others for good. */
static void collect(Aliases *aliases, Relation relation, ValueId target, Change *change)
{
    Member *root = member_of(aliases, relation, root_of(aliases, relation, target));
    root->is_written = true;
    for (ValueId *link = &root->first; *link;) {
        ValueId id = *link;
        Member *member = member_of(aliases, relation, id);
        if (aliases->values[id].last_read <= aliases->position) {
            *link = member->next;
            continue;
        }
        if (++aliases->alias_count > LIMIT_ALIASES)
            fail(aliases->arena->context, ERROR_LIMIT,
                 "%s: changes in place reach more than %d values in all", aliases->model->path.data,
                 LIMIT_ALIASES);
        VEC_PUSH(aliases->arena, &change->aliases, (Alias){id, is_same(aliases, id, target)});
        root->last = id;
        link = &member->next;
    }
}

static void find_changes(Aliases *aliases, const NodeEffects *effects, Mutation *mutation)
{
    const Node *node = mutation->node;
    int output = 0;
    for (uint32_t i = 0; effects->write && i < node->input_count; i++) {
        if (!effects_write_to(effects, i))
            continue;
        bool is_returned = effects->returns_written && output < (int)node->output_count;
        Change change = {effects->write, i, is_returned ? output++ : -1, {0}};
        if (effects->write != WRITE_ITEMS)
            collect(aliases, BY_STORAGE, node->inputs[i], &change);
        if (effects->write == WRITE_ITEMS || effects->write == WRITE_ANYTHING)
            collect(aliases, BY_CONTAINER, node->inputs[i], &change);
        VEC_PUSH(aliases->arena, &mutation->changes, change);
    }
}

/* Finds the outer values that a node's blocks change. Their mutations are those from `first` on. */
static void find_carried(Aliases *aliases, uint32_t first, uint32_t start, Mutation *outer)
{
    for (uint32_t i = first; i < aliases->mutations.count; i++) {
        const Mutation *inner = &aliases->mutations.items[i];
        for (uint32_t j = 0; j < inner->changes.count; j++) {
            const Change *change = &inner->changes.items[j];
            for (uint32_t k = 0; k < change->aliases.count; k++) {
                Traced *value = &aliases->values[change->aliases.items[k].id];
                if (value->defined < start && value->stamp != start)
                    VEC_PUSH(aliases->arena, &outer->carried, change->aliases.items[k].id);
                value->stamp = start;
            }
        }
    }
}

static uint64_t hash_node(const Node *node)
{
    return hash_mix(0, (uintptr_t)node);
}

static void sweep_block(Aliases *aliases, const Block *block, bool is_linked)
{
    aliases->position++;
    define(aliases, block->inputs.items, block->inputs.count);
    define(aliases, block->constants.items, block->constants.count);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        NodeEffects effects = torch_effects(aliases->torch, node);
        Mutation mutation = {.node = node};
        uint32_t start = ++aliases->position, first = aliases->mutations.count;
        find_changes(aliases, &effects, &mutation);
        if (!is_linked && may_repeat(node)) {
            link_blocks(aliases, node);
            link_node(aliases, node, &effects);
        }
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                sweep_block(aliases, node_block_at(node, j), is_linked || may_repeat(node));
        if (!is_linked && !may_repeat(node))
            link_node(aliases, node, &effects);
        find_carried(aliases, first, start, &mutation);
        aliases->position++;
        define(aliases, node->outputs, node->output_count);
        if (mutation.changes.count || mutation.carried.count) {
            table_insert(aliases->arena, &aliases->index, hash_node(node),
                         aliases->mutations.count);
            VEC_PUSH(aliases->arena, &aliases->mutations, mutation);
        }
    }
    aliases->position++;
}

/* Only a .pt2 has values without a declared type, and there no list is ever changed. */
static Traced trace_type(const Type *type)
{
    if (!type || type->kind == TYPE_TENSOR || type->kind == TYPE_ANY)
        return (Traced){.depth = type && type->kind == TYPE_ANY ? 2 : 0, .holds_tensors = true};
    Traced traced = {.depth = type->kind == TYPE_LIST || type->kind == TYPE_MAP};
    for (uint32_t i = 0; i < type->member_count; i++) {
        Traced member = trace_type(&type->members[i]);
        traced.holds_tensors |= member.holds_tensors;
        if (member.depth)
            traced.depth = type->kind == TYPE_OPTIONAL ? member.depth : 2;
    }
    return traced;
}

static bool writes(Torch *torch, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (torch_effects(torch, node).write)
            return true;
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j) && writes(torch, node_block_at(node, j)))
                return true;
    }
    return false;
}

Aliases *aliases_find(Torch *torch, const Model *model)
{
    if (!writes(torch, model->graph))
        return NULL;
    Aliases *aliases = NEW(torch->arena, Aliases);
    *aliases = (Aliases){.torch = torch, .arena = torch->arena, .model = model};
    aliases->value_count = model->values.count;
    aliases->values = NEW_ARRAY(torch->arena, Traced, model->values.count);
    for (ValueId id = 1; id < model->values.count; id++) {
        const Value *value = model_value(model, id);
        if (!value->constant || value->constant->kind == LITERAL_TENSOR)
            aliases->values[id] = trace_type(value->declared);
    }
    time_block(aliases, model->graph);
    aliases->position = 0;
    sweep_block(aliases, model->graph, false);
    return aliases;
}

const Mutation *aliases_mutation(const Aliases *aliases, const Node *node)
{
    if (!aliases)
        return NULL;
    uint32_t id;
    for (Probe probe = table_probe(&aliases->index, hash_node(node)); table_next(&probe, &id);)
        if (aliases->mutations.items[id].node == node)
            return &aliases->mutations.items[id];
    return NULL;
}

bool aliases_may_change(const Aliases *aliases, ValueId id)
{
    if (!aliases || id >= aliases->value_count)
        return false;
    for (Relation relation = BY_STORAGE; relation < RELATION_COUNT; relation++)
        if (takes_part(aliases, relation, id) &&
            member_of(aliases, relation, root_of(aliases, relation, id))->is_written)
            return true;
    return false;
}
