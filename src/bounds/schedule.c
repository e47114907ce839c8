/* The bytes that are live depend only on which tasks have run, not on their order. So of all ways
 * to run one set of tasks only that with the lowest peak matters, as Serenity observes (Ahn and
 * others, MLSys 2020). There are too many sets in a large graph. There the search works on a window
 * of the current order around its peak, keeps only the most promising sets, and repeats. */
#include "bounds/schedule.h"

#include "base/hash.h"
#include "base/integer.h"
#include "base/table.h"

#include <stdlib.h>

enum {
    WINDOW = 64,       /* A set of its tasks is one word. */
    EXACT_BEAM = 3432, /* The most sets of one size among 14 tasks. */
    BEAM = 96,
    SPARE_WINDOWS = 256, /* Beside one for every few tasks. */
    TASKS_PER_WINDOW = 16,
    MOST_WINDOWS = 2048,
};

typedef struct {
    uint32_t first, last; /* Positions. `last` is past the end for a buffer that is kept. */
} Stay;

typedef struct {
    Arena *scratch;
    const Tasks *tasks;
    uint32_t *order, *positions;
    Stay *stays;     /* By buffer. */
    int64_t *loads;  /* By position: the bytes that are live while that task runs. */
    uint64_t *users; /* By buffer: the tasks of the window that use it. Zero between windows. */
} Scheduler;

/* Fills all that follows from the order. Returns the first position with the highest load. */
static uint32_t measure(Scheduler *scheduler)
{
    const Tasks *tasks = scheduler->tasks;
    uint32_t count = tasks->task_count;
    for (uint32_t i = 0; i < tasks->buffer_count; i++)
        scheduler->stays[i] = (Stay){count, count};
    for (uint32_t at = 0; at < count; at++) {
        const IndexVec *uses = &tasks->tasks[scheduler->order[at]].uses;
        scheduler->positions[scheduler->order[at]] = at;
        for (uint32_t i = 0; i < uses->count; i++) {
            Stay *stay = &scheduler->stays[uses->items[i]];
            *stay = (Stay){stay->first < at ? stay->first : at,
                           tasks->is_kept[uses->items[i]] ? count : at};
        }
    }
    memset(scheduler->loads, 0, ((size_t)count + 2) * sizeof *scheduler->loads);
    for (uint32_t i = 0; i < tasks->buffer_count; i++) {
        scheduler->loads[scheduler->stays[i].first] += tasks->sizes[i];
        scheduler->loads[scheduler->stays[i].last + 1] -= tasks->sizes[i];
    }
    uint32_t peak = 0;
    for (uint32_t at = 1; at < count; at++) {
        scheduler->loads[at] += scheduler->loads[at - 1];
        peak = scheduler->loads[at] > scheduler->loads[peak] ? at : peak;
    }
    return peak;
}

typedef struct {
    uint64_t done;
    int64_t peak, live; /* Beside what was live before the window. */
    uint32_t parent, task;
} State;

typedef struct {
    Scheduler *scheduler;
    uint32_t start, count;
    uint64_t awaited[WINDOW];
    int64_t limit;     /* Only a lower peak is of use. */
    VEC(State) states; /* Those with one task done follow the first, then those with two. */
    Table index;       /* Of the newest of those groups. */
} Window;

static State after_task(const Window *window, uint32_t from, uint32_t task)
{
    const Scheduler *scheduler = window->scheduler;
    const IndexVec *uses = &scheduler->tasks->tasks[scheduler->order[window->start + task]].uses;
    State before = window->states.items[from];
    uint64_t done = before.done | (uint64_t)1 << task;
    int64_t load = before.live;
    int64_t freed = 0;
    for (uint32_t i = 0; i < uses->count; i++) {
        uint32_t buffer = uses->items[i];
        Stay stay = scheduler->stays[buffer];
        if (stay.first >= window->start && !(scheduler->users[buffer] & before.done))
            load += scheduler->tasks->sizes[buffer];
        if (stay.last < window->start + window->count && !(scheduler->users[buffer] & ~done))
            freed += scheduler->tasks->sizes[buffer];
    }
    return (State){done, int_max(before.peak, load), load - freed, from, task};
}

static void offer(Window *window, State state)
{
    if (state.peak >= window->limit)
        return;
    uint64_t hash = hash_bytes(&state.done, sizeof state.done);
    uint32_t place;
    for (Probe probe = table_probe(&window->index, hash); table_next(&probe, &place);) {
        State *known = &window->states.items[place];
        if (known->done == state.done) {
            *known = state.peak < known->peak ? state : *known;
            return;
        }
    }
    VEC_PUSH(window->scheduler->scratch, &window->states, state);
    table_insert(window->scheduler->scratch, &window->index, hash, window->states.count - 1);
}

static void expand(Window *window, uint32_t from)
{
    uint64_t done = window->states.items[from].done;
    for (uint32_t task = 0; task < window->count; task++)
        if (!(done >> task & 1) && !(window->awaited[task] & ~done))
            offer(window, after_task(window, from, task));
}

/* A set with less live has more room for what follows. Among equals, the given order is best. */
static int compare_promise(const void *first, const void *second)
{
    const State *a = first;
    const State *b = second;
    if (a->live != b->live)
        return a->live < b->live ? -1 : 1;
    return a->done < b->done ? -1 : a->done > b->done;
}

static bool search(Window *window, uint32_t beam)
{
    VEC_PUSH(window->scheduler->scratch, &window->states, (State){.peak = INT64_MIN});
    uint32_t begin = 0;
    for (uint32_t step = 0; step < window->count && begin < window->states.count; step++) {
        uint32_t end = window->states.count;
        window->index = (Table){0};
        for (; begin < end; begin++)
            expand(window, begin);
        if (window->states.count - end > beam) {
            qsort(window->states.items + end, window->states.count - end, sizeof(State),
                  compare_promise);
            window->states.count = end + beam;
        }
    }
    return begin < window->states.count;
}

static void mark_users(const Window *window, bool is_set)
{
    Scheduler *scheduler = window->scheduler;
    for (uint32_t i = 0; i < window->count; i++) {
        const IndexVec *uses = &scheduler->tasks->tasks[scheduler->order[window->start + i]].uses;
        for (uint32_t j = 0; j < uses->count; j++)
            scheduler->users[uses->items[j]] =
                is_set ? scheduler->users[uses->items[j]] | (uint64_t)1 << i : 0;
    }
}

/* Reorders some tasks around the peak, if that keeps them all below it. */
static bool improve(Scheduler *scheduler, uint32_t start, uint32_t count, uint32_t peak,
                    uint32_t beam)
{
    ArenaMark mark = arena_mark(scheduler->scratch);
    Window window = {scheduler, start, count};
    for (uint32_t i = 0; i < count; i++) {
        const IndexVec *after = &scheduler->tasks->tasks[scheduler->order[start + i]].after;
        for (uint32_t j = 0; j < after->count; j++)
            if (scheduler->positions[after->items[j]] >= start)
                window.awaited[i] |= (uint64_t)1 << (scheduler->positions[after->items[j]] - start);
    }
    int64_t live_before = scheduler->loads[start];
    const IndexVec *uses = &scheduler->tasks->tasks[scheduler->order[start]].uses;
    for (uint32_t i = 0; i < uses->count; i++)
        if (scheduler->stays[uses->items[i]].first == start)
            live_before -= scheduler->tasks->sizes[uses->items[i]];
    window.limit = scheduler->loads[peak] - live_before;

    mark_users(&window, true);
    bool is_found = search(&window, beam);
    mark_users(&window, false);
    const uint32_t *before =
        arena_copy(scheduler->scratch, scheduler->order + start, count * sizeof *before);
    for (uint32_t at = window.states.count - 1; is_found && at; at = window.states.items[at].parent)
        scheduler->order[start + --count] = before[window.states.items[at].task];
    arena_release(scheduler->scratch, mark);
    return is_found;
}

/* Small windows are searched whole. The peak may be near either end of a large one. */
static bool improve_near(Scheduler *scheduler, uint32_t peak)
{
    static const struct {
        uint32_t size, before, beam;
    } shapes[] = {{14, 7, EXACT_BEAM},
                  {32, 16, BEAM},
                  {WINDOW, 32, BEAM},
                  {WINDOW, 56, BEAM},
                  {WINDOW, 8, BEAM}};
    uint32_t total = scheduler->tasks->task_count;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        uint32_t count = shapes[i].size < total ? shapes[i].size : total;
        uint32_t start = peak > shapes[i].before ? peak - shapes[i].before : 0;
        if (improve(scheduler, start < total - count ? start : total - count, count, peak,
                    shapes[i].beam))
            return true;
    }
    return false;
}

static int64_t descend(Scheduler *scheduler)
{
    uint32_t count = scheduler->tasks->task_count;
    int64_t rounds = int_min(MOST_WINDOWS, SPARE_WINDOWS + count / TASKS_PER_WINDOW);
    uint32_t peak = measure(scheduler);
    for (; rounds && improve_near(scheduler, peak); rounds--) {
        context_poll(scheduler->scratch->context);
        peak = measure(scheduler);
    }
    return scheduler->loads[peak];
}

/* Each task runs only when a later one needs it. That moves tasks further than a window can. */
static void order_on_demand(Scheduler *scheduler)
{
    const Tasks *tasks = scheduler->tasks;
    ArenaMark mark = arena_mark(scheduler->scratch);
    bool *is_needed = NEW_ARRAY(scheduler->scratch, bool, tasks->task_count);
    bool *is_seen = NEW_ARRAY(scheduler->scratch, bool, tasks->task_count);
    uint32_t *visited = NEW_ARRAY(scheduler->scratch, uint32_t, tasks->task_count);
    uint32_t *stack = NEW_ARRAY(scheduler->scratch, uint32_t, tasks->task_count);
    for (uint32_t task = 0; task < tasks->task_count; task++)
        for (uint32_t i = 0; i < tasks->tasks[task].after.count; i++)
            is_needed[tasks->tasks[task].after.items[i]] = true;
    uint32_t placed = 0;
    for (uint32_t root = 0; root < tasks->task_count; root++) {
        stack[0] = root;
        for (uint32_t depth = !is_needed[root]; depth;) {
            uint32_t task = stack[depth - 1];
            const IndexVec *after = &tasks->tasks[task].after;
            if (visited[task] == after->count) {
                scheduler->order[placed++] = stack[--depth];
                continue;
            }
            uint32_t next = after->items[visited[task]++];
            if (!is_seen[next])
                stack[depth++] = next;
            is_seen[next] = true;
        }
    }
    arena_release(scheduler->scratch, mark);
}

void schedule_for_memory(Context *context, const Tasks *tasks, uint32_t *order)
{
    Arena *scratch = &context->scratch;
    uint32_t count = tasks->task_count;
    if (!count)
        return;
    ArenaMark mark = arena_mark(scratch);
    Scheduler scheduler = {
        .scratch = scratch,
        .tasks = tasks,
        .order = order,
        .positions = NEW_ARRAY(scratch, uint32_t, count),
        .stays = NEW_ARRAY(scratch, Stay, tasks->buffer_count),
        .loads = NEW_ARRAY(scratch, int64_t, (size_t)count + 2),
        .users = NEW_ARRAY(scratch, uint64_t, tasks->buffer_count),
    };
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    int64_t from_given = descend(&scheduler);
    scheduler.order = NEW_ARRAY(scratch, uint32_t, count);
    order_on_demand(&scheduler);
    if (descend(&scheduler) < from_given)
        memcpy(order, scheduler.order, count * sizeof *order);
    arena_release(scratch, mark);
}
