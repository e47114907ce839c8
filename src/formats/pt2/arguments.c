/* Finding the input that a guard names by its path, as in L['batch']['ids'][0].
 *
 * The graph's own names cannot tell: torch.export lowers their case and numbers those that collide,
 * so the arguments `k` and `K` become `k` and `k_1`. The archive's `in_spec` can. It is the tree of
 * the call's arguments, whose leaves are the inputs in order. */
#include "formats/pt2/arguments.h"

#include "base/text.h"

/* A container or a leaf of the tree. */
struct Argument {
    Str key; /* Its name in the container that holds it. Empty if only its position is known. */
    uint32_t first_leaf, child_count;
    bool is_leaf;
    Argument *children;
};

static const Json *item_at(const Json *list, uint32_t index)
{
    return list && list->kind == JSON_ARRAY && index < list->count ? &list->items[index] : NULL;
}

static Str key_at(const Json *keys, uint32_t index)
{
    const Json *key = item_at(keys, index);
    return key && (key->kind == JSON_STRING || key->kind == JSON_NUMBER) ? key->text : (Str){0};
}

/* The list that names a container's children, or NULL. */
static const Json *keys_of(Reader *reader, const Json *module, const Json *spec)
{
    const Json *context = json_find(spec, "context");
    const Json *tuples = json_find(module, "treespec_namedtuple_fields");
    for (uint32_t i = 0; context && context->kind == JSON_STRING && tuples && i < tuples->count;
         i++)
        if (str_equal(tuples->items[i].key, context->text))
            return json_find(&tuples->items[i], "field_names");
    if (json_find(context, "dict_context"))
        return json_find(context, "dict_context");
    /* A dataclass has two lists: the fields that are present, and those that are None. */
    const Json *keys = pt2_embedded_json(reader, context), *first = item_at(keys, 0);
    return first && first->kind == JSON_ARRAY ? first : keys;
}

static Argument read_tree(Reader *reader, const Json *module, const Json *spec, uint32_t *leaves)
{
    Argument tree = {.first_leaf = *leaves, .is_leaf = !json_find(spec, "type")};
    *leaves += tree.is_leaf;
    const Json *children = json_find(spec, "children_spec"), *keys = keys_of(reader, module, spec);
    tree.child_count = children ? children->count : 0;
    tree.children = NEW_ARRAY(reader->temporary, Argument, tree.child_count);
    for (uint32_t i = 0; i < tree.child_count; i++) {
        tree.children[i] = read_tree(reader, module, &children->items[i], leaves);
        tree.children[i].key = key_at(keys, i);
    }
    return tree;
}

Arguments pt2_read_arguments(Reader *reader, const Json *module)
{
    const Json *signature =
        json_find(item_at(json_find(module, "module_call_graph"), 0), "signature");
    const Json *spec = item_at(pt2_embedded_json(reader, json_find(signature, "in_spec")), 1);
    uint32_t leaves = 0;
    Argument call = read_tree(reader, module, spec, &leaves);
    if (call.child_count != 2 || leaves != reader->user_inputs.count)
        return (Arguments){.reader = reader};
    const Json *names = json_find(signature, "forward_arg_names");
    for (uint32_t i = 0; i < call.children[0].child_count; i++)
        call.children[0].children[i].key = key_at(names, i);
    return (Arguments){reader, &call.children[0], &call.children[1]};
}

/* One step of a path: ['key'], [0] or .field. */
typedef struct {
    Str key;
    bool is_number;
} Step;

typedef VEC(Step) Path;

static Path take_path(Arena *arena, Str *text)
{
    Path path = {0};
    while (text->size > 1 && !str_starts_with(*text, STR(".size()"))) {
        size_t end = 0;
        if (str_take_prefix(text, ".")) {
            while (end < text->size && char_is_word(text->data[end]))
                end++;
            VEC_PUSH(arena, &path, {str_slice(*text, 0, end), false});
            *text = str_slice(*text, end, text->size);
        } else if (str_take_prefix(text, "[")) {
            char quote = str_take_prefix(text, "'") ? '\'' : str_take_prefix(text, "\"") ? '"' : 0;
            end = str_find(*text, quote ? quote : ']');
            VEC_PUSH(arena, &path, {str_slice(*text, 0, end), !quote});
            *text = str_slice(*text, end + (quote ? 2 : 1), text->size);
        } else {
            break;
        }
    }
    return path;
}

static const Argument *child_called(const Argument *parent, Str key)
{
    for (uint32_t i = 0; key.size && i < parent->child_count; i++)
        if (str_equal(parent->children[i].key, key))
            return &parent->children[i];
    return NULL;
}

static const Argument *child_at(const Argument *parent, Step step)
{
    const Argument *child = child_called(parent, step.key);
    int64_t index;
    if (child || !step.is_number || !str_to_int(step.key, &index))
        return child;
    return (uint64_t)index < parent->child_count ? &parent->children[index] : NULL;
}

/* The argument of `forward` that a path starts with. Sets the number of steps that name it. */
static const Argument *top_argument(const Arguments *arguments, Path path, uint32_t *used)
{
    const Step *steps = path.items;
    const Argument *found = child_called(arguments->positional, steps[0].key);
    found = found ? found : child_called(arguments->named, steps[0].key);
    *used = found ? 1 : 2;
    if (found || path.count < 2)
        return found;
    /* The items of `*rest` are called rest_0, rest_1 and so on, and those of `**more` by key. */
    Str item = arena_format(arguments->reader->temporary, "%.*s_%.*s", STR_ARG(steps[0].key),
                            STR_ARG(steps[1].key));
    return steps[1].is_number ? child_called(arguments->positional, item)
                              : child_called(arguments->named, steps[1].key);
}

static ValueId input_in_tree(const Arguments *arguments, Path path)
{
    uint32_t used;
    const Argument *found = top_argument(arguments, path, &used);
    while (found && used < path.count)
        found = child_at(found, path.items[used++]);
    return found && found->is_leaf ? arguments->reader->user_inputs.items[found->first_leaf]
                                   : NO_VALUE;
}

/* For a container whose keys the tree does not show. A name is trusted if none collided with it. */
static ValueId input_by_name(const Reader *reader, Path path)
{
    Text name = {.arena = reader->temporary};
    for (const Step *step = path.items; step < path.items + path.count; step++) {
        if (step != path.items)
            text_char(&name, '_');
        for (const char *c = step->key.data; c < step->key.data + step->key.size; c++)
            text_char(&name, char_is_word(*c) ? char_lowered(*c) : '_');
    }
    ValueId found = NO_VALUE;
    for (uint32_t i = 0; i < reader->user_inputs.count; i++) {
        Str rest = model_value(reader->model, reader->user_inputs.items[i])->name;
        int64_t number;
        if (!str_take_prefix(&rest, text_view(&name).data))
            continue;
        if (!rest.size)
            found = reader->user_inputs.items[i];
        else if (str_take_prefix(&rest, "_") && str_to_int(rest, &number))
            return NO_VALUE;
    }
    return found;
}

ValueId pt2_take_input(const Arguments *arguments, Str *text)
{
    const Reader *reader = arguments->reader;
    Path path = take_path(reader->temporary, text);
    int64_t index;
    if (path.count == 2 && str_is(path.items[0].key, "flat_args") &&
        str_to_int(path.items[1].key, &index))
        return (uint64_t)index < reader->user_inputs.count ? reader->user_inputs.items[index]
                                                           : NO_VALUE;
    if (!path.count)
        return NO_VALUE;
    ValueId found = arguments->positional ? input_in_tree(arguments, path) : NO_VALUE;
    return found ? found : input_by_name(reader, path);
}
