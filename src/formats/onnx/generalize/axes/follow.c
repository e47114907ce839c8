/* The stage that frees axes other than the batch: walks in rounds, reviews, and edits. */
#include "formats/onnx/generalize/axes/follow.h"

/* A round resolves all that its walk reaches, so real models take two or three. */
enum { MOST_WALKS = 32 };

typedef struct {
    OpRule rule;
    const OpRule *real;
    Follower *follower;
} MendingRule;

static void infer_mended(Rule *rule)
{
    const MendingRule *mending = (const MendingRule *)rule->op;
    Follower *follower = mending->follower;
    const Node *node = rule->node;
    rule->op = mending->real;
    if (follower->is_editing || first_output(node) == NO_VALUE || (node->flags & NODE_HAS_BLOCKS)) {
        rule->op->infer(rule);
        rule->op = &mending->rule;
        return;
    }
    const Abstract *const *inputs = rule->inputs;
    for (uint32_t i = 0; i < node->output_count; i++)
        follower->values[node->outputs[i]].factors = NULL;
    Lanes lanes;
    bool has_lanes = lanes_of(rule->scratch, follower->example, node, &lanes);
    if (has_lanes)
        meet_inputs(follower, rule, &lanes);
    bool is_set =
        node_only_reshapes(node) ? follow_reshape(follower, rule) : follow_targets(follower, rule);
    if (!is_set)
        rule->op->infer(rule);
    if (has_lanes)
        pass_factors_on(follower, rule, &lanes);
    rule->inputs = inputs;
    suspect_outputs(follower, rule);
    rule->op = &mending->rule;
}

/* Only the first walk of a round is mended. Any that follow it answer side questions, such as what
 * holds without assumptions, in expressions of their own. */
static const OpRule *find_mending_rule(const Dialect *dialect, Walk *walk, const Node *node)
{
    Follower *follower = dialect->state;
    const Dialect *real_dialect = follower->job->dialect;
    const OpRule *real = real_dialect->find_rule(real_dialect, walk, node);
    follower->walk = follower->walk ? follower->walk : walk;
    if (!real || walk != follower->walk)
        return real;
    MendingRule *mending = NEW(follower->arena, MendingRule);
    *mending = (MendingRule){*real, real, follower};
    mending->rule.infer = infer_mended;
    mending->rule.flags |= RULE_UNCACHED;
    return &mending->rule;
}

/* What was forced may have been a size of the part that turned out to be fixed. */
static void forget_forced_sizes(Follower *follower)
{
    for (ValueId id = 0; id < follower->value_count; id++)
        for (uint32_t i = 0; i < follower->suspects[id].count; i++)
            follower->suspects[id].items[i]->sym = NULL;
}

void free_other_axes(Job *job, const InferOptions *example, const InferOptions *options)
{
    Follower *follower = NEW(job->arena, Follower);
    *follower = (Follower){job, job->arena, job_begin_stage(job, job->dialect, example),
                           .value_count = job->model->values.count};
    follower->constants = constants_new(job->arena, follower->example);
    follower->suspects = NEW_ARRAY(job->arena, SuspectVec, follower->value_count);
    Dialect dialect = *job->dialect;
    dialect.advise = NULL;
    dialect.find_rule = find_mending_rule;
    dialect.state = follower;
    Rewrite *rewrite;
    for (int round = 0;; round++) {
        job_forget_findings(job);
        follower->walk = NULL;
        follower->values = NEW_ARRAY(job->arena, Followed, follower->value_count);
        follower->has_learnt = follower->has_moved_a_part = false;
        rewrite = job_begin_stage(job, &dialect, options);
        if (!follower->has_learnt)
            review_constants(follower, rewrite);
        if (follower->has_moved_a_part)
            forget_forced_sizes(follower);
        if (follower->has_learnt && round == MOST_WALKS)
            job_refuse(job, NULL, "has sizes that do not settle in %d rounds", MOST_WALKS);
        if (!follower->has_learnt || round == MOST_WALKS)
            break;
    }
    if (job_is_refused(job))
        return;
    for (ValueId id = 1; id < follower->value_count; id++)
        job_expect(job, id, follower->example->analysis->sym, rewrite_shape(follower->example, id),
                   0);
    follower->is_editing = true;
    edit_for_axes(follower, rewrite);
    job_end_stage(rewrite);
}
