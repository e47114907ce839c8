#include "infer/result/origin.h"

static Expr size_at(const Analysis *analysis, SizePlace place)
{
    const Abstract *value = analysis->values[place.value];
    if (!value)
        return EXPR_UNKNOWN;
    if (!place.is_element)
        return place.index < value->shape.rank ? value->shape.sizes[place.index] : EXPR_UNKNOWN;
    bool is_integer = value->contents && dtype_family(value->dtype) == FAMILY_INTEGER;
    return is_integer && (uint32_t)place.index < value->count ? value->contents[place.index]
                                                              : EXPR_UNKNOWN;
}

/* Equal constants are common, so an axis at the same distance from the back goes first. */
static bool find_axis(const Abstract *input, Expr size, int from_back, int *axis)
{
    *axis = input->shape.rank - from_back;
    if (*axis >= 0 && *axis < input->shape.rank && input->shape.sizes[*axis] == size)
        return true;
    for (*axis = 0; from_back == 0 && *axis < input->shape.rank; ++*axis)
        if (input->shape.sizes[*axis] == size)
            return true;
    return false;
}

static bool find_element(const Abstract *input, Expr size, int *index)
{
    if (!input->contents || dtype_family(input->dtype) != FAMILY_INTEGER)
        return false;
    for (*index = 0; (uint32_t)*index < input->count; ++*index)
        if (input->contents[*index] == size)
            return true;
    return false;
}

bool origin_step(const Analysis *analysis, SizePlace place, SizePlace *earlier)
{
    enum { SAME_AXIS, ELEMENT, ANY_AXIS, SEARCH_COUNT };
    const Node *producer = model_value(analysis->model, place.value)->producer;
    Expr size = size_at(analysis, place);
    if (!producer || size == EXPR_UNKNOWN)
        return false;
    int from_back = analysis->values[place.value]->shape.rank - place.index;
    for (int search = place.is_element ? ELEMENT : SAME_AXIS; search < SEARCH_COUNT; search++) {
        for (uint32_t i = 0; i < producer->input_count; i++) {
            const Abstract *input = analysis->values[producer->inputs[i]];
            int index;
            if (input &&
                (search == ELEMENT
                     ? find_element(input, size, &index)
                     : find_axis(input, size, search == SAME_AXIS ? from_back : 0, &index))) {
                *earlier = (SizePlace){producer->inputs[i], index, search == ELEMENT};
                return true;
            }
        }
    }
    return false;
}

static void print_place(Text *text, const Model *model, SizePlace place)
{
    const Value *value = model_value(model, place.value);
    const char *role = value->producer ? "" : value->constant ? "initializer " : "input ";
    text_format(text, "%s %d of ", place.is_element ? "element" : "axis", place.index);
    if (value->name.size)
        text_format(text, "%s\"%.*s\"", role, STR_ARG(value->name));
    else
        text_add(text, "an argument");
}

void origin_print(Text *text, const Analysis *analysis, SizePlace place)
{
    const Model *model = analysis->model;
    print_place(text, model, place);
    SizePlace source = place;
    for (SizePlace earlier; origin_step(analysis, source, &earlier);)
        source = earlier;
    if (source.value != place.value) {
        text_add(text, ", inherited from ");
        print_place(text, model, source);
    }
    const Node *producer = model_value(model, source.value)->producer;
    if (producer) {
        text_add(text, ", made by ");
        node_print(text, model, producer);
    }
}
