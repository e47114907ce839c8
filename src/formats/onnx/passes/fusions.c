/* Keeps the forms by which ONNX Runtime's transformer optimizer finds attention and embeddings.
 *
 * That tool follows exact chains of operators, some of which a pass would shorten. A few nodes
 * saved there would cost the user a fused kernel in every layer. */
#include "formats/onnx/passes/editor.h"
#include "passes/contents.h"

enum { MOST_PATHS = 7, LONGEST_PATH = 24, LONGEST_STEP = 32 };

/* A path leads from a node back through its operands. Each step is the number of an input, or `*`
 * for any, and the operators that may produce it. One that ends in `?` may be missing, and the next
 * step then reads the same input. */
typedef struct {
    const char *last;               /* The operator at which the paths start. */
    const char *needs[MOST_PATHS];  /* All of these must be there, */
    const char *keeps[MOST_PATHS];  /* and one of these, whose nodes are then kept, */
    const char *extras[MOST_PATHS]; /* as are those of any of these. */
} Form;

#define BERT_VALUE "1Transpose 0Reshape 0Add *MatMul"
#define SCORES "0Softmax 0Add "
#define ADDED_MASK "*Mul 0Sub 1Cast? 0Unsqueeze 0Unsqueeze"
#define FILLED_MASK "*Where 0Cast 0Sub 1Cast? 0Expand 0Unsqueeze 0Unsqueeze"
#define GATHERED_MASK "*Where 0Expand 0And 1Reshape 0Reshape 0Gather 0Flatten"
#define NO_MASK                                                                                    \
    "*Where 0Expand 0GreaterOrEqual 0Unsqueeze 0Unsqueeze 0Unsqueeze 0Range 1Gather 0Shape"
#define SCALE "Mul 1Sqrt 0Div 1Sqrt 0Cast 0Slice 0Shape"
#define GPT_CONTEXT "0Reshape 0Reshape 0Transpose 0MatMul "
#define CAUSAL_MASK "Slice 0Slice 1Unsqueeze 0Sub 0Squeeze 0Slice 0Shape"

static const Form forms[] = {
    {"MatMul",
     {BERT_VALUE, SCORES "*Div|Mul 0MatMul"},
     {SCORES ADDED_MASK, SCORES FILLED_MASK, SCORES GATHERED_MASK, SCORES NO_MASK}},
    {"MatMul", /* scaled_dot_product_attention */
     {BERT_VALUE, SCORES "*MatMul 0" SCALE},
     {SCORES ADDED_MASK, SCORES FILLED_MASK, SCORES GATHERED_MASK, SCORES NO_MASK},
     {SCORES "*MatMul 0" SCALE, SCORES "*MatMul 1" SCALE}},
    {"MatMul", /* DistilBERT */
     {BERT_VALUE, "0Softmax 0Add? 0Where 2MatMul"},
     {"0Softmax 0Where 0Cast? 0Expand 0Reshape 0Equal",
      "0Softmax 0Add? 0Where 0Cast? 0Equal 0Unsqueeze 0Unsqueeze"}},
    {"Gemm", /* GPT-2 */
     {GPT_CONTEXT "1Transpose 0Reshape 0Split"},
     {GPT_CONTEXT "0Softmax 0Where 0Cast? 0" CAUSAL_MASK,
      GPT_CONTEXT "0Softmax 0Sub 1Mul 0Sub 1" CAUSAL_MASK,
      GPT_CONTEXT SCORES "0Mul 1Slice 0Slice 2Unsqueeze 0Squeeze 0Slice 0Shape"}},
    {"Gemm", /* GPT-2 with one past for both keys and values */
     {GPT_CONTEXT "1Concat 1Transpose 0Reshape 0Split", GPT_CONTEXT "1Concat 0Gather|Squeeze"},
     {GPT_CONTEXT "0Softmax 0Where 0Cast? 0" CAUSAL_MASK,
      GPT_CONTEXT SCORES "*Where 0Cast? 0" CAUSAL_MASK,
      GPT_CONTEXT "0Softmax 0Sub 1Mul 0Sub 1" CAUSAL_MASK},
     {GPT_CONTEXT SCORES ADDED_MASK, GPT_CONTEXT "1Concat 0Gather|Squeeze"}},
    {"Add", /* BERT's positions, in the sum of its embeddings */
     {"*Add? *Gather"},
     {"*Gather 1Slice 2Unsqueeze 0Gather 0Shape"}},
    {"Add", /* DistilBERT's */
     {"0Gather", "1Gather 1Expand 0Unsqueeze 0Range 1Gather 0Shape"},
     {"1Gather 1Expand 1Shape", "1Gather 1Expand 1Where 2Reshape 0Shape"},
     {"1Gather 1Expand 0Unsqueeze 0Range 1Gather 0Shape"}},
};

typedef struct {
    const Rewrite *rewrite;
    ValueId *arguments; /* By ValueId: what one of its calls gives for a function's input. */
    bool is_found;
} Search;

typedef struct {
    const Search *search;
    Node *nodes[LONGEST_PATH];
    size_t count;
} Path;

static void note_arguments(Rewrite *rewrite, Node *node, void *user)
{
    const Block *body = rewrite_is_call(rewrite, node) ? node->op->function->body : NULL;
    for (uint32_t i = 0; body && i < body->inputs.count; i++)
        ((Search *)user)->arguments[body->inputs.items[i]] = node_input(node, i);
}

/* The tool first inlines functions and removes the nodes that only copy. */
static ValueId value_behind(const Search *search, ValueId id)
{
    const Node *node = rewrite_producer(search->rewrite, id);
    if (!node)
        return search->arguments ? search->arguments[id] : NO_VALUE;
    const Block *body = node->op->function ? node->op->function->body : NULL;
    for (uint32_t i = 0; body && i < node->output_count && i < body->outputs.count; i++)
        if (node->outputs[i] == id)
            return body->outputs.items[i];
    return node_is(node, "Identity|Dropout|Cast|Add") ? onnx_same_as(search->rewrite, node)
                                                      : NO_VALUE;
}

static Node *real_producer(const Search *search, ValueId id)
{
    ValueId behind;
    for (int hops = 0; hops < LONGEST_PATH && (behind = value_behind(search, id)); hops++)
        id = behind;
    return rewrite_producer(search->rewrite, id);
}

/* A constant shape would be folded before the tool looked for it. */
static bool can_keep(const Rewrite *rewrite, const Node *node)
{
    return !node_is(node, "Shape") ||
           contents_of(rewrite, rewrite_known(rewrite, node->outputs[0])) != CONTENTS_CONSTANT;
}

/* `input` stands in for the first step's own, unless it is 0. */
static bool follow(Path *path, const Node *node, const char *steps, char input)
{
    if (!*steps)
        return true;
    size_t length = strcspn(steps, " ?"), count = path->count;
    bool is_optional = steps[length] == '?';
    const char *rest = steps + length + strspn(steps + length, " ?");
    char names[LONGEST_STEP] = {0};
    memcpy(names, steps + 1, length - 1);
    if (!input)
        input = steps[0];

    for (uint32_t i = 0; i < node->input_count && i < 3; i++) {
        Node *producer = input == '*' || input - '0' == (int)i
                             ? real_producer(path->search, node->inputs[i])
                             : NULL;
        if (!node_is(producer, names) || !can_keep(path->search->rewrite, producer))
            continue;
        path->nodes[path->count++] = producer;
        if (follow(path, producer, rest, 0))
            return true;
        path->count = count;
    }
    return is_optional && follow(path, node, rest, input);
}

static bool keep_paths(const Search *search, const Node *last, const char *const *paths)
{
    bool is_found = false;
    for (; *paths; paths++) {
        Path path = {search};
        is_found |= follow(&path, last, *paths, 0);
        for (size_t i = 0; i < path.count; i++)
            path.nodes[i]->flags |= NODE_KEEPS_FORM;
    }
    return is_found;
}

static void keep_form(Rewrite *rewrite, Node *node, void *user)
{
    Search *search = user;
    (void)rewrite;
    if (!node_is(node, "MatMul|Gemm|Add"))
        return;
    for (const Form *form = forms; form < forms + COUNT_OF(forms); form++) {
        bool is_there = node_is(node, form->last);
        for (const char *const *needed = form->needs; is_there && *needed; needed++)
            is_there = follow(&(Path){search}, node, *needed, 0);
        if (is_there && keep_paths(search, node, form->keeps)) {
            keep_paths(search, node, form->extras);
            search->is_found = true;
        }
    }
}

/* The tool does not mind where a scale comes from, so one computation serves every layer. */
static void share_scale(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    if (!(node->flags & NODE_KEEPS_FORM) || !node_is(node, "Sqrt"))
        return;
    const Abstract *known = rewrite_known(rewrite, node->outputs[0]);
    if (contents_of(rewrite, known) != CONTENTS_CONSTANT)
        return;
    rewrite_replace(rewrite, node->outputs[0], contents_find(rewrite, known));
    contents_remember(rewrite, node->outputs[0]);
}

void onnx_keep_fusions(Rewrite *rewrite)
{
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Search search = {rewrite};
    if (rewrite->model->functions.count) {
        search.arguments = NEW_ARRAY(scratch, ValueId, rewrite->model->values.count);
        rewrite_sweep(rewrite, (Sweep){.visit = note_arguments, .user = &search});
    }
    rewrite_sweep(rewrite, (Sweep){.visit = keep_form, .user = &search});
    arena_release(scratch, mark);
    if (search.is_found)
        rewrite_sweep(rewrite, (Sweep){.visit = share_scale});
}
