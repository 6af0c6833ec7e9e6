// Tasks are claimed one by one, and the caller works too. So when the agent takes a core, the others take up its share,
// and nobody waits for a thread that has not started.
#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

// Kernels follow each other within microseconds, and waking a thread takes longer. After this long, it sleeps.
#define SPIN_NANOSECONDS 200000

typedef struct {
  float *data;
  size_t floats;
} Scratch;

typedef struct {
  Pool *pool;
  pthread_t thread;
  Scratch scratch;
} Worker;

struct Pool {
  pthread_mutex_t lock;
  pthread_cond_t wake;
  atomic_int unclaimed, unfinished, sleepers;
  atomic_bool closing;
  // These change only while no task is unfinished.
  Task *task;
  const void *job;
  int count;
  Scratch shared;
  bool failed;
  int threads;
  Worker workers[];  // The first stands for the caller.
};

static long long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void work(Worker *worker) {
  Pool *pool = worker->pool;
  for (int left = pool->unclaimed; left > 0; left = pool->unclaimed) {
    if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1)) continue;
    pool->task(pool->job, pool->count - left, worker->scratch.data);
    pool->unfinished--;
  }
}

// One turn of a wait. Now and then it offers the core to any other thread that wants it.
static void relax(unsigned turn) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
  if (turn % 256 == 0) sched_yield();
}

static bool is_idle(Pool *pool) { return pool->unclaimed == 0 && !pool->closing; }

static void *serve(void *argument) {
  Worker *worker = argument;
  Pool *pool = worker->pool;
  while (!pool->closing) {
    work(worker);
    long long deadline = nanoseconds() + SPIN_NANOSECONDS;
    for (unsigned turn = 1; is_idle(pool) && (turn % 64 || nanoseconds() < deadline); turn++) relax(turn);
    if (!is_idle(pool)) continue;
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    if (is_idle(pool)) pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
  }
  return NULL;
}

static void wake_sleepers(Pool *pool) {
  if (pool->sleepers == 0) return;
  pthread_mutex_lock(&pool->lock);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->lock);
}

Pool *pool_open(int threads) {
  Pool *pool = calloc(1, sizeof(Pool) + threads * sizeof(Worker));
  if (!pool) return NULL;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wake, NULL);
  for (int i = 0; i < threads; i++) {
    Worker *worker = &pool->workers[i];
    worker->pool = pool;
    // If the system allows fewer threads, those do all the work.
    if (i > 0 && pthread_create(&worker->thread, NULL, serve, worker)) break;
    pool->threads++;
  }
  return pool;
}

void pool_close(Pool *pool) {
  pool->closing = true;
  wake_sleepers(pool);
  for (int i = 0; i < pool->threads; i++) {
    if (i > 0) pthread_join(pool->workers[i].thread, NULL);
    free(pool->workers[i].scratch.data);
  }
  free(pool->shared.data);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}

int pool_threads(const Pool *pool) { return pool->threads; }

static bool reserve(Pool *pool, Scratch *scratch, size_t floats) {
  if (floats <= scratch->floats) return true;
  void *data;
  if (posix_memalign(&data, 64, floats * sizeof(float))) return !(pool->failed = true);
  free(scratch->data);
  *scratch = (Scratch){data, floats};
  return true;
}

void pool_run(Pool *pool, Task *task, const void *job, int count, size_t scratch_floats) {
  for (int i = 0; i < pool->threads; i++) {
    if (!reserve(pool, &pool->workers[i].scratch, scratch_floats)) return;
  }
  if (count == 1) {
    task(job, 0, pool->workers[0].scratch.data);
    return;
  }
  pool->task = task;
  pool->job = job;
  pool->count = count;
  pool->unfinished = count;
  pool->unclaimed = count;
  wake_sleepers(pool);
  work(&pool->workers[0]);
  for (unsigned turn = 1; pool->unfinished > 0; turn++) relax(turn);
}

float *pool_shared(Pool *pool, size_t floats) {
  return reserve(pool, &pool->shared, floats) ? pool->shared.data : NULL;
}

bool pool_failed(Pool *pool) {
  bool failed = pool->failed;
  pool->failed = false;
  return failed;
}
