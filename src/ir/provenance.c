#include "ir/provenance.h"

Provenance node_provenance(const Model *model, const Node *node)
{
    return node && model->provenance_of ? model->provenance_of(model, node) : (Provenance){0};
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* Takes the last component off a path, with the separator before it. */
static Str take_last_component(Str *path)
{
    size_t start = path->size;
    while (start && !is_separator(path->data[start - 1]))
        start--;
    Str component = str_slice(*path, start, path->size);
    path->size = start ? start - 1 : 0;
    return component;
}

void provenance_print(Text *text, Provenance provenance)
{
    if (provenance.module.size)
        text_format(text, " in %.*s", STR_ARG(provenance.module));
    if (!provenance.file.size)
        return;
    Str name = take_last_component(&provenance.file);
    text_format(text, " at %.*s:%.*s", STR_ARG(name), STR_ARG(provenance.line));
}

static bool is_inside_pytorch(Str file)
{
    for (Str child = {0}; file.size;) {
        Str folder = take_last_component(&file);
        if (str_is(child, "torch") && str_ends_with(folder, STR("-packages")))
            return true;
        child = folder;
    }
    return false;
}

static Str take_line(Str *text)
{
    size_t end = str_find(*text, '\n');
    Str line = str_trim(str_slice(*text, 0, end));
    *text = str_slice(*text, end + 1, text->size);
    return line;
}

/* A frame reads `File "model.py", line 12, in forward`, and the next line may hold its code. */
Provenance provenance_of_stack_trace(Str trace)
{
    Provenance found = {0};
    bool is_own = false;
    while (trace.size) {
        Str line = take_line(&trace);
        if (!str_take_prefix(&line, "File \""))
            continue;
        Str file = str_slice(line, 0, str_find(line, '"'));
        line = str_slice(line, file.size, line.size);
        bool is_pytorch = is_inside_pytorch(file);
        if (!str_take_prefix(&line, "\", line ") || (is_own && is_pytorch))
            continue;
        Str rest = trace, code = take_line(&rest);
        found = (Provenance){.file = file,
                             .line = str_slice(line, 0, str_find(line, ',')),
                             .code = str_starts_with(code, STR("File \"")) ? (Str){0} : code};
        is_own = !is_pytorch;
    }
    return found;
}
