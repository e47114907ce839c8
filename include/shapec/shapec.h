/* shapec: the shape of every tensor in a neural-network graph, as a formula of its input sizes.
 * This header includes the whole interface. docs/c-api.md is the guide to it. */
#ifndef SHAPEC_SHAPEC_H
#define SHAPEC_SHAPEC_H

#include <shapec/analysis.h>
#include <shapec/bound.h>
#include <shapec/check.h>
#include <shapec/context.h>
#include <shapec/cost.h>
#include <shapec/env.h>
#include <shapec/expr.h>
#include <shapec/generalize.h>
#include <shapec/model.h>
#include <shapec/passes.h>
#include <shapec/plan.h>
#include <shapec/prove.h>
#include <shapec/rules.h>
#include <shapec/simplify.h>
#include <shapec/specialize.h>

#endif
