/* Finds an order of tasks in which few bytes are live at once. It knows no graph. */
#ifndef SHAPEC_BOUNDS_SCHEDULE_H
#define SHAPEC_BOUNDS_SCHEDULE_H

#include "base/context.h"
#include "base/vec.h"

typedef VEC(uint32_t) IndexVec;

/* A buffer is live from the first task that uses it to the last. Neither list repeats an item. */
typedef struct {
    IndexVec after; /* The tasks that must have run. Each has a lower index. */
    IndexVec uses;  /* Buffers. */
} Task;

typedef struct {
    const Task *tasks;
    uint32_t task_count, buffer_count;
    const int64_t *sizes; /* By buffer. Their sum fits 63 bits. */
    const bool *is_kept;  /* By buffer: it stays live to the end. */
} Tasks;

/* Fills `order` with task indices. Its peak is the least possible for up to 14 tasks, and never
 * above that of the order in which they are given. */
void schedule_for_memory(Context *context, const Tasks *tasks, uint32_t *order);

#endif
