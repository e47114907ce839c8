/* A clock for the benchmark programs. */
#ifndef SHAPEC_BENCH_TIMER_H
#define SHAPEC_BENCH_TIMER_H

#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
