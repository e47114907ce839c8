#include "plans/key.h"

#include "base/limits.h"

static ArgumentKey key_of_tensor(const Model *model, Str name, const shapec_argument *tensor,
                                 Device device)
{
    DType dtype = tensor->dtype ? dtype_from_name(str_of(tensor->dtype)) : DTYPE_UNKNOWN;
    if (tensor->device)
        device = device_from_name(str_of(tensor->device));
    bool has_shape =
        tensor->rank >= 0 && tensor->rank <= LIMIT_RANK && (tensor->sizes || !tensor->rank);
    for (int axis = 0; has_shape && axis < tensor->rank; axis++)
        has_shape = tensor->sizes[axis] >= 0;
    if (!dtype || !has_shape || (tensor->device && !device.type))
        fail(model->arena->context, ERROR_USAGE, "%s: the argument for \"%.*s\" has no valid %s",
             model->path.data, STR_ARG(name),
             !dtype       ? "dtype"
             : !has_shape ? "shape"
                          : "device");
    return (ArgumentKey){SHAPEC_KIND_TENSOR, dtype, device, tensor->requires_grad,
                         (uint8_t)tensor->rank};
}

void key_make(const Model *model, Device default_device, const shapec_argument *arguments,
              size_t count, ArgumentKey *key)
{
    const ValueIdVec *inputs = &model->graph->inputs;
    if (count != inputs->count || (count && !arguments))
        fail(model->arena->context, ERROR_USAGE, "%s: it takes %u arguments, not %zu",
             model->path.data, inputs->count, arguments ? count : 0);
    for (size_t i = 0; i < count; i++) {
        shapec_kind kind = arguments[i].kind;
        bool is_keyed = kind == SHAPEC_KIND_NONE || kind == SHAPEC_KIND_SCALAR;
        key[i] = (ArgumentKey){.kind = is_keyed ? (uint8_t)kind : SHAPEC_KIND_UNKNOWN};
        if (kind == SHAPEC_KIND_TENSOR)
            key[i] = key_of_tensor(model, model_value(model, inputs->items[i])->name, &arguments[i],
                                   default_device);
    }
}
