// Attention over a prefix tree, in one pass each way, with scores for only one block of keys at a time.
//
// A vector's lanes are queries: one lane for each token and each of the heads that share a key head. A key is then
// broadcast from wherever it lies, a shared prefix is read once for all its queries, and softmax needs no sum across
// lanes. Scores are in base 2, and the running maximum is a whole number, so rescaling is exact and the result does not
// depend on where blocks begin.
#pragma once
#include <math.h>

#include "tile.h"

enum { BLOCK_KEYS = 96, MOST_LANES = 384, BACKWARD_LANES = 64 };
// The score of a key that is not seen, and the maximum before any is.
#define UNSEEN -1e30f
#define NO_MAXIMUM -1e6f

static int group_of(const Attention *a) { return a->heads / a->kv_heads; }
static int lanes_of(const Attention *a) { return a->rows * group_of(a); }

// A head's size, in whole panels.
static int padded_size(const Attention *a) { return round_up(a->size, PANEL); }

// In bfloat16, both sides of a product are first paired along its depth, which then takes half as many words.
static Format format_of(const Attention *a) { return a->bfloat16 ? PAIRS : F32; }
static int words_of(const Attention *a, int depth) { return a->bfloat16 ? ceil_div(depth, 2) : depth; }

// A lane's index in an array of [rows, heads].
static size_t head_of(const Attention *a, int kv_head, int lane) {
  return (size_t)a->order[lane / group_of(a)] * a->heads + kv_head * group_of(a) + lane % group_of(a);
}

static size_t cached_at(const Attention *a, int kv_head, int slot) {
  return ((size_t)slot * a->kv_heads + kv_head) * a->size;
}

// Keys side by side with their values. Here `from` and `to` count lanes.
typedef struct {
  int count;
  Key seen[BLOCK_KEYS];
  float *keys, *values;  // [count, padded size]
} Block;

INLINE bool is_seen(Key key, int from, int to) { return key.from < to && key.to > from; }

// Fills a block with the keys from `next` on that any of the lanes see, and returns where the next block starts.
static int gather(Block *block, const Attention *a, int kv_head, int next, int from, int to) {
  const int group = group_of(a), size = a->size, padded = padded_size(a);
  for (block->count = 0; next < a->key_count && block->count < BLOCK_KEYS; next++) {
    Key key = {a->seen[next].slot, a->seen[next].from * group, a->seen[next].to * group, a->seen[next].horizon};
    if (is_seen(key, from, to)) block->seen[block->count++] = key;
  }
  for (int i = 0; i < block->count; i++) {
    const size_t at = cached_at(a, kv_head, block->seen[i].slot);
    for (int d = 0; d < padded; d += LANES) {
      store(block->keys + i * padded + d, load_some(a->keys + at + d, size - d));
      store(block->values + i * padded + d, load_some(a->values + at + d, size - d));
    }
  }
  return next;
}

// Narrows a block to the keys from the first to the last that any of the lanes see, without parting a pair. Returns
// how many those are.
static int trim(const Block *block, int from, int to, int *first) {
  int end = block->count;
  for (*first = 0; *first < end && !is_seen(block->seen[*first], from, to);) ++*first;
  while (end > *first && !is_seen(block->seen[end - 1], from, to)) end--;
  if (end > *first) *first -= *first % 2;
  return end - *first;
}

// out[key, lane] = Σ rows[first + key, d] · columns[d, lane]
static void per_key(const Attention *a, float *out, const float *rows, int first, const float *columns, int keys,
                    int lanes) {
  const int a_row = words_of(a, padded_size(a));
  Tile t = {
      .c = out, .c_row = lanes, .a = rows + first * a_row, .a_row = a_row, .a_step = 1, .b = columns, .b_step = lanes};
  t.depth = words_of(a, a->size);
  multiply(format_of(a), keys, lanes, t);
}

// out[d, lane] += Σ rows[first + key, d] · weights[key, lane]. It pairs the weights where they are.
static void over_keys(const Attention *a, float *out, const float *rows, int first, float *weights, int keys,
                      int lanes) {
  if (a->bfloat16) pair_down(weights, weights, keys, lanes, true);
  Tile t = {
      .c = out, .c_row = lanes, .onto = CHAIN, .a_row = 1, .a_step = padded_size(a), .b = weights, .b_step = lanes};
  t.a = rows + words_of(a, first) * t.a_step;
  t.depth = words_of(a, keys);
  multiply(format_of(a), a->size, lanes, t);
}

static void mask(float *scores, const Attention *a, const Key *seen, int keys, int first_lane, int lanes) {
  for (int i = 0; i < keys; i++, scores += lanes) {
    for (int j = 0; seen[i].horizon && j < min(lanes, seen[i].to - first_lane); j++) {
      if (a->depths[(first_lane + j) / group_of(a)] >= seen[i].horizon) scores[j] = UNSEEN;
    }
    if (seen[i].from <= first_lane && seen[i].to >= first_lane + lanes) continue;
    for (int j = 0; j < lanes; j += LANES) {
      ivec lane = lane_indices() + (first_lane + j);
      store(scores + j, choose((lane >= seen[i].from) & (lane < seen[i].to), load(scores + j), splat(UNSEEN)));
    }
  }
}

// out[d, lane] = factor · x[lane's head, d], and zero past the last lane.
static void to_columns(float *out, const Attention *a, const float *x, float factor, int kv_head, int first,
                       int lanes) {
  for (int j = 0; j < lanes; j += LANES) {
    const int count = min(LANES, lanes_of(a) - first - j);
    const float *rows[LANES];
    for (int i = 0; i < count; i++) rows[i] = x + head_of(a, kv_head, first + j + i) * a->size;
    for (int d = 0; d < a->size; d += LANES) {
      vec square[LANES];
      for (int i = 0; i < LANES; i++) square[i] = i < count ? load_some(rows[i] + d, a->size - d) : splat(0);
      transpose(square);
      for (int i = 0; i < min(LANES, a->size - d); i++) store(out + (d + i) * lanes + j, square[i] * factor);
    }
  }
  if (a->bfloat16) pair_down(out, out, a->size, lanes, false);
}

// The reverse, for one vector of lanes, each with its own factor.
static void to_rows(float *x, const Attention *a, const float *columns, int lanes, vec factor, int kv_head, int first) {
  const int count = min(LANES, lanes_of(a) - first);
  float *rows[LANES];
  for (int i = 0; i < count; i++) rows[i] = x + head_of(a, kv_head, first + i) * a->size;
  for (int d = 0; d < a->size; d += LANES) {
    vec square[LANES];
    for (int i = 0; i < LANES; i++) square[i] = d + i < a->size ? load(columns + (d + i) * lanes) * factor : splat(0);
    transpose(square);
    for (int i = 0; i < count; i++) store_some(rows[i] + d, square[i], a->size - d);
  }
}

// Turns one vector's scores into weights, and rescales its sums if the maximum has risen.
INLINE void soften(float *scores, int keys, float *sums, int size, float *maximum, float *total) {
  vec before = load(maximum), top = before, other = before;
  for (int i = 0; i < keys; i += 2) {
    top = larger(load(scores + i * PANEL), top);
    other = larger(load(scores + min(i + 1, keys - 1) * PANEL), other);
  }
  top = nearest(larger(top, other));
  vec factor = exp2_shifted(before, top), sum = load(total) * factor;
  for (int d = 0; d < size; d++) store(sums + d * PANEL, load(sums + d * PANEL) * factor);
  for (int i = 0; i < keys; i++) {
    vec weight = exp2_shifted(load(scores + i * PANEL), top);
    store(scores + i * PANEL, weight);
    sum += weight;
  }
  store(maximum, top);
  store(total, sum);
}

typedef struct {
  const Attention *a;
  int lanes, parts;  // Of a task, and tasks for each key head.
} AttendJob;

static void attend_task(const void *argument, int index, float *scratch) {
  const AttendJob *job = argument;
  const Attention *a = job->a;
  // Later queries see more keys, so they start first.
  const int size = a->size, kv_head = index % a->kv_heads, from = (job->parts - 1 - index / a->kv_heads) * job->lanes;
  const int lanes = min(job->lanes, lanes_of(a) - from), padded = round_up(lanes, PANEL);
  float *queries = scratch, *sums = queries + padded * size, *maximum = sums + padded * size, *total = maximum + padded;
  float *scores = total + padded;
  Block block = {.keys = scores + BLOCK_KEYS * PANEL, .values = scores + BLOCK_KEYS * (PANEL + padded_size(a))};

  for (int j = 0; j < padded; j += PANEL) {
    to_columns(queries + j * size, a, a->q, LOG2_E / sqrtf(size), kv_head, from + j, PANEL);
  }
  memset(sums, 0, sizeof(float) * padded * size);
  for (int j = 0; j < padded; j++) maximum[j] = NO_MAXIMUM, total[j] = 0;

  for (int next = 0; next < a->key_count;) {
    next = gather(&block, a, kv_head, next, from, from + lanes);
    if (a->bfloat16) {
      pair_across(block.keys, block.keys, block.count * padded_size(a));
      pair_down(block.values, block.values, block.count, padded_size(a), true);
    }
    for (int j = 0; j < padded; j += PANEL) {
      int first, keys = trim(&block, from + j, from + j + PANEL, &first);
      if (keys == 0) continue;
      per_key(a, scores, block.keys, first, queries + j * size, keys, PANEL);
      mask(scores, a, block.seen + first, keys, from + j, PANEL);
      for (int v = 0; v < PANEL; v += LANES) {
        soften(scores + v, keys, sums + j * size + v, size, maximum + j + v, total + j + v);
      }
      over_keys(a, sums + j * size, block.values, first, scores, keys, PANEL);
    }
  }

  for (int j = 0; j < lanes; j += LANES) {
    to_rows(a->y, a, sums + (j - j % PANEL) * size + j % PANEL, PANEL, 1 / load(total + j), kv_head, from + j);
  }
  for (int j = 0; j < lanes; j++) a->normalizer[head_of(a, kv_head, from + j)] = maximum[j] + log2f(total[j]);
}

static void attend(Pool *pool, const Attention *a) {
  const int parts = ceil_div(3 * pool_threads(pool), a->kv_heads);
  AttendJob job = {.a = a, .lanes = min(MOST_LANES, round_up(ceil_div(lanes_of(a), parts), PANEL))};
  job.parts = ceil_div(lanes_of(a), job.lanes);
  const size_t scratch = (size_t)job.lanes * (2 * a->size + 2) + BLOCK_KEYS * (PANEL + 2 * padded_size(a));
  pool_run(pool, attend_task, &job, job.parts * a->kv_heads, scratch);
}

// Going backward, with P the weights and D = Σ ∂y · y for each query:
//   ∂S = P (∂y Vᵀ − D),   ∂V = Pᵀ ∂y,   ∂K = ∂Sᵀ q / √size,   ∂q = ∂S K / √size.
// A task owns a stripe of the blocks of keys, so it alone adds to their gradients. It has its own copy of ∂q, and the
// copies are added up in a fixed order.
typedef struct {
  const Attention *a;
  int bands, stripes;  // Bands of BACKWARD_LANES lanes.
  float *shared;
} BackwardJob;

// What is laid out once for a band of one key head.
typedef struct {
  float *q_columns, *d_y_columns;  // [size, lanes]
  float *q_rows, *d_y_rows;        // [lanes, padded]
  float *normalizer, *delta;       // [lanes]
  float *d_q_columns;              // [stripes, size, lanes]
} Band;

static size_t band_floats(const BackwardJob *job) {
  return (size_t)BACKWARD_LANES * ((2 + job->stripes) * job->a->size + 2 * padded_size(job->a) + 2);
}

static Band band_at(const BackwardJob *job, int index) {
  const int columns = BACKWARD_LANES * job->a->size, rows = BACKWARD_LANES * padded_size(job->a);
  float *start = job->shared + index * band_floats(job), *row = start + 2 * columns, *lane = row + 2 * rows;
  return (Band){start, start + columns, row, row + rows, lane, lane + BACKWARD_LANES, lane + 2 * BACKWARD_LANES};
}

static void lay_out_task(const void *argument, int index, float *scratch) {
  const BackwardJob *job = argument;
  const Attention *a = job->a;
  const int size = a->size, padded = padded_size(a), kv_head = index / job->bands,
            from = index % job->bands * BACKWARD_LANES;
  const Band band = band_at(job, index);
  to_columns(band.q_columns, a, a->q, LOG2_E / sqrtf(size), kv_head, from, BACKWARD_LANES);
  to_columns(band.d_y_columns, a, a->d_y, 1, kv_head, from, BACKWARD_LANES);
  for (int j = 0; j < BACKWARD_LANES; j++) {
    const bool real = from + j < lanes_of(a);
    const size_t head = real ? head_of(a, kv_head, from + j) : 0;
    vec delta = splat(0);
    for (int d = 0; d < padded; d += LANES) {
      const int left = real ? size - d : 0;
      vec d_y = load_some(a->d_y + head * size + d, left);
      // D nearly cancels ∂y Vᵀ, so both must be of the same ∂y.
      if (a->bfloat16) d_y = pair(splat(0), d_y);
      store(band.q_rows + j * padded + d, load_some(a->q + head * size + d, left) / sqrtf(size));
      store(band.d_y_rows + j * padded + d, d_y);
      delta = fused(d_y, load_some(a->y + head * size + d, left), delta);
    }
    band.normalizer[j] = real ? a->normalizer[head] : 0;
    band.delta[j] = sum_lanes(delta);
  }
  if (a->bfloat16) {
    pair_down(band.q_rows, band.q_rows, BACKWARD_LANES, padded, false);
    pair_down(band.d_y_rows, band.d_y_rows, BACKWARD_LANES, padded, false);
  }
  memset(band.d_q_columns, 0, sizeof(float) * job->stripes * size * BACKWARD_LANES);
  (void)scratch;
}

// out[key, d] += Σ weights[key, lane] · rows[lane, d]. It pairs the weights in `room`.
static void over_lanes(const Attention *a, float *out, const float *weights, const float *rows, int keys, float *room) {
  if (a->bfloat16) pair_across(room, weights, keys * BACKWARD_LANES);
  const int padded = padded_size(a);
  Tile t = {.c = out,
            .c_row = padded,
            .onto = CHAIN,
            .a = a->bfloat16 ? room : weights,
            .a_step = 1,
            .b = rows,
            .b_step = padded};
  t.a_row = t.depth = words_of(a, BACKWARD_LANES);
  multiply(format_of(a), keys, padded, t);
}

static void add_to(float *to, const float *from, int count) {
  for (int i = 0; i < count; i += LANES) store_some(to + i, load_some(to + i, count - i) + load(from + i), count - i);
}

static void stripe_task(const void *argument, int index, float *scratch) {
  const BackwardJob *job = argument;
  const Attention *a = job->a;
  const int size = a->size, padded = padded_size(a), kv_head = index % a->kv_heads, stripe = index / a->kv_heads;
  float *weights = scratch, *d_scores = weights + BLOCK_KEYS * BACKWARD_LANES;
  float *d_keys = d_scores + BLOCK_KEYS * BACKWARD_LANES, *d_values = d_keys + BLOCK_KEYS * padded;
  Block block = {.keys = d_values + BLOCK_KEYS * padded, .values = d_values + 2 * BLOCK_KEYS * padded};
  // Keys are paired along a head for the scores, and with each other for ∂q.
  float *keys_for_d_q = a->bfloat16 ? block.values + BLOCK_KEYS * padded : block.keys;

  for (int next = stripe * BLOCK_KEYS; next < a->key_count; next += job->stripes * BLOCK_KEYS) {
    gather(&block, a, kv_head, next, 0, lanes_of(a));
    if (a->bfloat16) {
      pair_down(keys_for_d_q, block.keys, block.count, padded, true);
      pair_across(block.keys, block.keys, block.count * padded);
      pair_across(block.values, block.values, block.count * padded);
    }
    memset(d_keys, 0, sizeof(float) * 2 * BLOCK_KEYS * padded);
    for (int b = 0; b < job->bands; b++) {
      int first, keys = trim(&block, b * BACKWARD_LANES, (b + 1) * BACKWARD_LANES, &first);
      if (keys == 0) continue;
      const Band band = band_at(job, kv_head * job->bands + b);
      per_key(a, weights, block.keys, first, band.q_columns, keys, BACKWARD_LANES);
      mask(weights, a, block.seen + first, keys, b * BACKWARD_LANES, BACKWARD_LANES);
      per_key(a, d_scores, block.values, first, band.d_y_columns, keys, BACKWARD_LANES);
      for (int i = 0; i < keys * BACKWARD_LANES; i += LANES) {
        vec weight = exp2_shifted(load(weights + i) - load(band.normalizer + i % BACKWARD_LANES), splat(0));
        store(weights + i, weight);
        store(d_scores + i, weight * (load(d_scores + i) - load(band.delta + i % BACKWARD_LANES)));
      }
      over_lanes(a, d_values + first * padded, weights, band.d_y_rows, keys, weights);
      over_lanes(a, d_keys + first * padded, d_scores, band.q_rows, keys, weights);
      float *d_q = band.d_q_columns + stripe * size * BACKWARD_LANES;
      over_keys(a, d_q, keys_for_d_q, first, d_scores, keys, BACKWARD_LANES);
    }
    for (int i = 0; i < block.count; i++) {
      const size_t at = cached_at(a, kv_head, block.seen[i].slot);
      add_to(a->d_keys + at, d_keys + i * padded, size);
      add_to(a->d_values + at, d_values + i * padded, size);
    }
  }
}

static void add_stripes_task(const void *argument, int index, float *scratch) {
  const BackwardJob *job = argument;
  const Attention *a = job->a;
  const int floats = a->size * BACKWARD_LANES, from = index % job->bands * BACKWARD_LANES;
  float *d_q = band_at(job, index).d_q_columns;
  for (int stripe = 1; stripe < job->stripes; stripe++) add_to(d_q, d_q + stripe * floats, floats);
  for (int j = 0; j < BACKWARD_LANES; j += LANES) {
    to_rows(a->d_q, a, d_q + j, BACKWARD_LANES, splat(1 / sqrtf(a->size)), index / job->bands, from + j);
  }
  (void)scratch;
}

static void attend_backward(Pool *pool, const Attention *a) {
  BackwardJob job = {.a = a, .bands = ceil_div(lanes_of(a), BACKWARD_LANES)};
  // About 16 tasks if there are keys enough. The count of threads has no say, or the sums would depend on it.
  job.stripes = min(ceil_div(16, a->kv_heads), ceil_div(a->key_count, 3 * BLOCK_KEYS));
  const int bands = a->kv_heads * job.bands;
  job.shared = pool_shared(pool, bands * band_floats(&job));
  if (!job.shared) return;
  const size_t scratch = (size_t)BLOCK_KEYS * (2 * BACKWARD_LANES + 5 * padded_size(a));
  pool_run(pool, lay_out_task, &job, bands, 0);
  pool_run(pool, stripe_task, &job, a->kv_heads * job.stripes, scratch);
  pool_run(pool, add_stripes_task, &job, bands, 0);
}
