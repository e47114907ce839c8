#include "formats/onnx/provenance.h"

#include "formats/onnx/file.h"

enum { NODE_METADATA_FIELD = 9, METADATA_KEY = 1, METADATA_VALUE = 2 };

/* The scopes read ['', 'encoder', 'encoder.norm', 'layer_norm'], where the last is the node. */
static Str innermost_module(Str scopes)
{
    Str module = {0}, last = {0};
    for (size_t open = str_find(scopes, '\''); open < scopes.size; open = str_find(scopes, '\'')) {
        scopes = str_slice(scopes, open + 1, scopes.size);
        module = last;
        last = str_slice(scopes, 0, str_find(scopes, '\''));
        scopes = str_slice(scopes, last.size + 1, scopes.size);
    }
    return str_starts_with(module, STR("_empty_nn_module_stack")) ? (Str){0} : module;
}

Provenance onnx_provenance(const Model *model, const Node *node)
{
    const ProtoFile *file = &((const OnnxFile *)model->format_data)->proto;
    Str module = {0}, trace = {0};
    ProtoField entry;
    for (ProtoCursor fields = proto_cursor(file, node->source); proto_next(&fields, &entry);) {
        if (entry.tag != TAG_BYTES(NODE_METADATA_FIELD))
            continue;
        Str key = proto_find(file, entry.bytes, TAG_BYTES(METADATA_KEY)).bytes;
        Str value = proto_find(file, entry.bytes, TAG_BYTES(METADATA_VALUE)).bytes;
        if (str_is(key, "pkg.torch.onnx.name_scopes"))
            module = innermost_module(value);
        else if (str_is(key, "pkg.torch.onnx.stack_trace"))
            trace = value;
    }
    Provenance provenance = provenance_of_stack_trace(trace);
    provenance.module = module;
    return provenance;
}
