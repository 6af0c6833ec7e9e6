// Threads that share out the tasks of one kernel at a time.
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct Pool Pool;

// `scratch` is the running thread's own, and is aligned to a cache line.
typedef void Task(const void *job, int index, float *scratch);

// The caller counts as one of the threads. NULL if memory has run out.
Pool *pool_open(int threads);
void pool_close(Pool *pool);
int pool_threads(const Pool *pool);

// Runs `task` for each index below `count`, with `scratch_floats` of scratch, and returns when all have ended.
void pool_run(Pool *pool, Task *task, const void *job, int count, size_t scratch_floats);

// Scratch for the tasks of a kernel to share, until the next call. NULL if memory has run out.
float *pool_shared(Pool *pool, size_t floats);

// Whether work was skipped for want of memory since this was last asked.
bool pool_failed(Pool *pool);
