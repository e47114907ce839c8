#include "api/formats.h"

#include "formats/caffe2/caffe2.h"
#include "formats/onnx/onnx.h"
#include "formats/pt2/pt2.h"
#include "formats/torch/archive.h"
#include "formats/torchscript/torchscript.h"

/* Protobuf has no signature. These are the tags that a ModelProto can start with. */
static bool detect_onnx(Str bytes)
{
    Str tags = STR("\x08\x12\x1a\x22\x28\x32\x3a\x42\x72");
    return str_find(tags, bytes.data[0]) < tags.size;
}

static Dialect dialect_of_onnx(Arena *arena, struct Registry *registry)
{
    (void)arena;
    return onnx_dialect(registry);
}

static Model *read_caffe2(Arena *arena, ModelFile file, ModelFile init)
{
    return caffe2_read(arena, file.path, file.bytes, init.path, init.bytes);
}

/* ONNX comes last, since its test is the loosest. */
static const Format formats[] = {
    {
        .name = "torchscript",
        .title = "TorchScript IR",
        .extension = ".ir",
        .detect = torchscript_detect,
        .read = torchscript_read,
        .dialect = torchscript_dialect,
        .write = torchscript_write,
        .editor = &torchscript_editor,
    },
    {
        .name = "pt2",
        .title = "torch.export",
        .extension = ".pt2",
        .detect = archive_detect,
        .read_program = pt2_read_program,
        .dialect = pt2_dialect,
    },
    {
        .name = "caffe2",
        .title = "Caffe2",
        .extension = ".pb",
        .detect = caffe2_detect,
        .read_with_init = read_caffe2,
        .dialect = caffe2_dialect,
        .kind_of_size = caffe2_kind_of_size,
    },
    {
        .name = "onnx",
        .title = "ONNX",
        .extension = ".onnx",
        .detect = detect_onnx,
        .read = onnx_read,
        .dialect = dialect_of_onnx,
        .visit_operators = onnx_visit_operators,
        .write = onnx_write,
        .save = onnx_save,
        .visit_data_files = onnx_visit_data_files,
        .editor = &onnx_editor,
    },
};

static bool has_extension(Str path, Str extension)
{
    return path.size >= extension.size &&
           str_equal_ignoring_case(str_slice(path, path.size - extension.size, path.size),
                                   extension);
}

const Format *format_of_content(Str bytes)
{
    for (size_t i = 0; bytes.size && i < COUNT_OF(formats); i++)
        if (formats[i].detect(bytes))
            return &formats[i];
    return NULL;
}

const Format *format_of(Context *context, ModelFile file)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (has_extension(file.path, str_of(formats[i].extension)))
            return &formats[i];
    if (!file.bytes.size)
        fail(context, ERROR_MALFORMED, "%s: the file is empty", file.path.data);
    const Format *found = format_of_content(file.bytes);
    if (found)
        return found;

    error_begin(context, ERROR_MALFORMED);
    error_append(context, "%s: not a model in a format that shapec reads:", file.path.data);
    for (size_t i = COUNT_OF(formats); i-- > 0;)
        error_append(context, " %s (%s)%s", formats[i].title, formats[i].extension, i ? "," : "");
    fail_again(context);
}

void formats_visit_operators(OperatorVisitor visit, void *user)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].visit_operators)
            formats[i].visit_operators(visit, user);
}
