// LoRA's products, one side of which is too narrow for a panel.
#pragma once
#include "tile.h"

// So many dot products at once, whose lanes are then added up by transposing them.
enum { DOT_RANKS = 8, DOT_ROWS = LANES > DOT_RANKS ? LANES / DOT_RANKS : 1, DOTS = DOT_ROWS * DOT_RANKS };
enum { NARROW_TASK_ROWS = 32 };

// At an edge, the last row or rank is repeated.
static void dots(const Narrow *a, int row, int rank) {
  const float *x[DOT_ROWS], *factor[DOT_RANKS];
  UNROLL for (int i = 0; i < DOT_ROWS; i++) x[i] = a->x + (size_t)min(row + i, a->rows - 1) * a->width;
  UNROLL for (int r = 0; r < DOT_RANKS; r++) factor[r] = a->factor + min(rank + r, a->rank - 1) * factor_row(a->width);
  vec sums[DOTS];
  UNROLL for (int n = 0; n < DOTS; n++) sums[n] = splat(0);
  for (int k = 0, width = a->width; k < width; k += LANES) {
    vec own[DOT_ROWS];
    UNROLL for (int i = 0; i < DOT_ROWS; i++) own[i] = load_some(x[i] + k, width - k);
    UNROLL for (int n = 0; n < DOTS; n++) sums[n] = fused(own[n / DOT_RANKS], load(factor[n % DOT_RANKS] + k), sums[n]);
  }
  float totals[DOTS];
  UNROLL for (int n = 0; n < DOTS; n += LANES) {
    transpose(sums + n);
    UNROLL for (int lane = 1; lane < LANES; lane++) sums[n] += sums[n + lane];
    store(totals + n, sums[n] * a->scale);
  }
  for (int i = 0; i < min(DOT_ROWS, a->rows - row); i++) {
    float *y = a->y + (size_t)(row + i) * a->rank + rank;
    for (int r = 0; r < min(DOT_RANKS, a->rank - rank); r++) y[r] = totals[i * DOT_RANKS + r];
  }
}

static void narrow_task(const void *argument, int index, float *scratch) {
  const Narrow *a = argument;
  const int first = index * NARROW_TASK_ROWS, end = min(first + NARROW_TASK_ROWS, a->rows);
  for (int rank = 0; rank < a->rank; rank += DOT_RANKS) {
    for (int row = first; row < end; row += DOT_ROWS) dots(a, row, rank);
  }
  (void)scratch;
}

static void narrow(Pool *pool, const Narrow *a) {
  pool_run(pool, narrow_task, a, ceil_div(a->rows, NARROW_TASK_ROWS), 0);
}

// A task of `outer` takes this many columns, and copies this many rows of them at a time into the first-level cache.
enum { OUTER_WIDTH = 96, OUTER_DEPTH = 48 };

static void outer_task(const void *argument, int index, float *scratch) {
  const Outer *o = argument;
  const int from = index * OUTER_WIDTH, columns = min(OUTER_WIDTH, o->width - from), padded = round_up(columns, PANEL);
  float *wide = scratch, *sums = scratch + OUTER_DEPTH * OUTER_WIDTH;
  Tile t = {.c = sums, .c_row = OUTER_WIDTH, .a_row = 1, .a_step = o->rank, .b = wide, .b_step = OUTER_WIDTH};
  for (int row = 0; row < o->rows; row += OUTER_DEPTH) {
    t.depth = min(OUTER_DEPTH, o->rows - row);
    t.a = o->narrow + (size_t)row * o->rank;
    t.onto = row > 0 ? ADD : REPLACE;
    for (int i = 0; i < t.depth; i++) {
      const float *source = o->wide + (size_t)(row + i) * o->width + from;
      for (int j = 0; j < padded; j += LANES) store(wide + i * OUTER_WIDTH + j, load_some(source + j, columns - j));
    }
    multiply(F32, o->rank, padded, t);
  }
  for (int r = 0; r < o->rank; r++) {
    for (int j = 0; j < columns; j++) {
      size_t at = o->transposed ? (size_t)(from + j) * o->rank + r : (size_t)r * o->width + from + j;
      o->gradient[at] += sums[r * OUTER_WIDTH + j];
    }
  }
}

static void outer(Pool *pool, const Outer *o) {
  pool_run(pool, outer_task, o, ceil_div(o->width, OUTER_WIDTH), (size_t)(OUTER_DEPTH + o->rank) * OUTER_WIDTH);
}
