/* The methods that change a list. */
#include "lang/eval.h"

static Object append(const Call *call)
{
    Object item = call->args[1];
    list_extend(call->eval, call->args[0], items_of(&item, 1));
    return NONE_OBJECT;
}

static Object extend(const Call *call)
{
    list_extend(call->eval, call->args[0], object_items(call->eval, call->args[1]));
    return NONE_OBJECT;
}

static Object insert(const Call *call)
{
    Object item = call->args[2];
    list_insert(call->eval, call->args[0], call->args[1], items_of(&item, 1));
    return NONE_OBJECT;
}

static Object pop(const Call *call)
{
    return list_pop(call->eval, call->args[0], object_as_int(call->eval, call->args[1]));
}

const Builtin list_builtins[] = {
    {".append(items: list, item) -> None", append, 0},
    {".extend(items: list, more: list) -> None", extend, 0},
    {".insert(items: list, index: int, item) -> None", insert, 0},
    {".pop(items: list, index: int = -1)", pop, 0},
    {0},
};

bool changes_list(const Builtin *builtin)
{
    for (const Builtin *row = list_builtins; row->signature; row++)
        if (row == builtin)
            return true;
    return false;
}
