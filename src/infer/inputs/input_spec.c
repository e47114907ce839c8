#include "infer/inputs/input_spec.h"

#include "base/integer.h"
#include "base/limits.h"

void input_spec_fail(Context *context, const InputSpec *spec, Str place, const char *problem)
{
    source_fail(context, ERROR_USAGE, &spec->source, (size_t)(place.data - spec->source.text.data),
                "input specification: %s", problem);
}

static Str take_until(Str *rest, const char *stops)
{
    size_t end = 0;
    while (end < rest->size && !strchr(stops, rest->data[end]))
        end++;
    Str taken = str_trim(str_slice(*rest, 0, end));
    *rest = (Str){rest->data + end, rest->size - end};
    return taken;
}

static bool take(Str *rest, char wanted)
{
    while (rest->size && (rest->data[0] == ' ' || rest->data[0] == '\t'))
        *rest = (Str){rest->data + 1, rest->size - 1};
    if (!rest->size || rest->data[0] != wanted)
        return false;
    *rest = (Str){rest->data + 1, rest->size - 1};
    return true;
}

/* The items up to the closing bracket. Commas inside further brackets belong to an item. */
static void take_items(Arena *arena, InputSpec *spec, Str *rest)
{
    size_t start = 0;
    int depth = 0;
    for (size_t i = 0; i < rest->size; i++) {
        char c = rest->data[i];
        if (depth > 0 || (c != ',' && c != ']')) {
            depth += (c == '(' || c == '[') - (c == ')' || c == ']');
            continue;
        }
        Str item = str_trim(str_slice(*rest, start, i));
        if (!item.size && c == ',')
            input_spec_fail(arena->context, spec, (Str){rest->data + i, 0}, "expected an item");
        if (item.size)
            VEC_PUSH(arena, &spec->values, item);
        start = i + 1;
        if (c == ']') {
            *rest = (Str){rest->data + start, rest->size - start};
            return;
        }
    }
    input_spec_fail(arena->context, spec, (Str){rest->data + rest->size, 0}, "expected ]");
}

static DeclaredSize size_of(Context *context, const InputSpec *spec, Str text)
{
    if (str_is(text, "?") || str_is(text, "*") || str_is(text, "-1") ||
        str_equal_ignoring_case(text, STR("none")))
        return (DeclaredSize){.size = -1};
    for (size_t i = 0; i < text.size; i++)
        if (!char_is_digit(text.data[i]))
            return (DeclaredSize){-1, text};
    int64_t size = 0;
    if (text.size && !str_to_int(text, &size))
        input_spec_fail(context, spec, text, "the size does not fit 64 bits");
    return (DeclaredSize){.size = size};
}

static void take_shape(Arena *arena, InputSpec *spec, Str *rest)
{
    take_items(arena, spec, rest);
    spec->has_shape = true;
    if (spec->values.count == 1 && str_is(spec->values.items[0], "..."))
        return;
    if (spec->values.count > LIMIT_RANK)
        fail(arena->context, ERROR_LIMIT, "an input specification has more than %d axes",
             LIMIT_RANK);
    DeclaredSize *sizes = NEW_ARRAY(arena, DeclaredSize, spec->values.count);
    for (uint32_t i = 0; i < spec->values.count; i++)
        sizes[i] = size_of(arena->context, spec, spec->values.items[i]);
    spec->tensor.rank = (int)spec->values.count;
    spec->tensor.sizes = sizes;
}

static void take_tensor(Arena *arena, InputSpec *spec, Str *rest)
{
    Context *context = arena->context;
    Str dtype = take_until(rest, "[@+");
    spec->tensor.dtype = dtype_from_name(dtype);
    if (dtype.size && !spec->tensor.dtype && !str_equal_ignoring_case(dtype, STR("tensor")))
        input_spec_fail(context, spec, dtype,
                        "expected a type such as float32[batch,3], a shape such as [2,3], none, "
                        "or a value such as =3");
    if (take(rest, '['))
        take_shape(arena, spec, rest);
    if (take(rest, '@')) {
        Str device = take_until(rest, "+");
        spec->tensor.device = device_from_name(device);
        if (!spec->tensor.device.type)
            input_spec_fail(context, spec, device, "expected a device such as cpu or cuda:0");
    }
    if (take(rest, '+')) {
        Str flag = take_until(rest, "+");
        if (!str_equal_ignoring_case(flag, STR("grad")))
            input_spec_fail(context, spec, flag, "expected grad");
        spec->tensor.requires_grad = YES;
    }
}

InputSpec input_spec_parse(Arena *arena, const InputOption *option)
{
    if (option->type)
        return (InputSpec){.kind = option->type->kind == TYPE_NONE ? SPEC_NONE : SPEC_TENSOR,
                           .source.text = option->name,
                           .tensor = *option->type,
                           .has_shape = true};
    Text whole = {.arena = arena};
    text_str(&whole, option->name);
    text_char(&whole, '=');
    text_str(&whole, str_trim(option->spec));
    InputSpec spec = {.source.text = text_view(&whole),
                      .tensor = {.kind = TYPE_TENSOR, .rank = RANK_UNKNOWN}};
    Str rest = {whole.data + option->name.size + 1, whole.size - option->name.size - 1};
    if (!rest.size)
        input_spec_fail(arena->context, &spec, rest, "expected a type, none or a value");

    if (str_equal_ignoring_case(rest, STR("none"))) {
        spec.kind = SPEC_NONE;
        return spec;
    }
    if (!take(&rest, '=')) {
        take_tensor(arena, &spec, &rest);
    } else if (take(&rest, '[')) {
        spec.kind = SPEC_VALUES;
        take_items(arena, &spec, &rest);
    } else {
        spec.kind = SPEC_VALUE;
        VEC_PUSH(arena, &spec.values, take_until(&rest, ""));
    }
    if (str_trim(rest).size)
        input_spec_fail(arena->context, &spec, str_trim(rest), "unexpected text");
    return spec;
}
