/* libFuzzer's entry points. `shapec_fuzz --target=NAME FOLDER` mutates the parts of the cases in
 * FOLDER that one parser reads; `shapec_fuzz FILE` runs one case again. */
#include "case.h"

#define FIELD(name) (1U << CASE_##name)

static const struct {
    const char *flag;
    unsigned focus;
} targets[] = {
    {"--target=onnx", FIELD(MODEL)},
    {"--target=caffe2", FIELD(MODEL) | FIELD(INIT) | FIELD(SETTING)},
    {"--target=pt2", FIELD(MODEL) | FIELD(ENTRY)},
    {"--target=ir", FIELD(MODEL)},
    {"--target=rules", FIELD(RULES)},
    {"--target=expressions",
     FIELD(INPUT) | FIELD(DIM) | FIELD(ASSUMPTION) | FIELD(CONDITION) | FIELD(QUERIES)},
};

static unsigned focus = ~0U;

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const char *data, size_t size);
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    for (int i = 1; i < *argc; i++)
        for (size_t j = 0; j < COUNT_OF(targets); j++)
            if (strcmp((*argv)[i], targets[j].flag) == 0)
                focus = targets[j].focus;
    return 0;
}

typedef struct {
    Context context;
    Str bytes;
    unsigned seed;
} Job;

static void run(void *argument)
{
    Job *job = argument;
    case_run(&job->context.scratch, job->bytes);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    Job job = {.bytes = {data, size}};
    context_init(&job.context, NULL, NULL);
    job.context.avoids_chunks = true; /* So that the sanitizer sees where each text ends. */
    attempt(&job.context, run, &job); /* Fails if the case itself is malformed. */
    context_destroy(&job.context);
    return 0;
}

static void mutate(void *argument)
{
    Job *job = argument;
    job->bytes = case_mutate(&job->context.scratch, job->bytes, focus, job->seed);
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed)
{
    Job job = {.bytes = {data, size}, .seed = seed};
    context_init(&job.context, NULL, NULL);
    if (!attempt(&job.context, mutate, &job) && job.bytes.size && job.bytes.size <= capacity) {
        size = job.bytes.size;
        memmove(data, job.bytes.data, size);
    }
    context_destroy(&job.context);
    return size;
}
