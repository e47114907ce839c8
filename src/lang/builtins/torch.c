/* What is particular to PyTorch: type promotion, devices and `requires_grad`. */
#include "lang/builtin.h"

void torch_complete_result(const TorchCall *call, Abstract *result, unsigned flags)
{
    (void)call;
    (void)result;
    (void)flags;
}

const Builtin torch_builtins[] = {{0}};
