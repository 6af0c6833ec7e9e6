// Products with packed weights. One copy serves both directions: going backward, a task transposes a block of it into
// scratch, which costs little beside multiplying every row by that block.
#pragma once
#include "tile.h"

// A block of weights is at most this deep and wide, so that it stays in the second-level cache while the rows pass.
enum { BLOCK_DEPTH = 384, BLOCK_WIDTH = 192 };
// Up to here, a product waits for memory rather than for arithmetic.
enum { FEW_ROWS = 4 * ROWS };

INLINE const uint32_t *panel_of(Matrix w, int row) { return w.words + (row - row % PANEL) * row_words(w); }
INLINE const float *scales_of(Matrix w, const uint32_t *panel) {
  return (const float *)panel + (size_t)value_words(w) * PANEL;
}

// W[row … row + LANES, column], where `row` is a multiple of LANES.
INLINE vec column_of(Format format, Matrix w, unsigned row, unsigned column) {
  const unsigned per_word = 32 / bits_of(format);
  w.format = format;
  const uint32_t *lanes = panel_of(w, row) + row % PANEL;
  vec x = widen(format, (uvec)load(lanes + column / per_word * PANEL), column % per_word);
  return has_scales(format) ? x * load(scales_of(w, lanes) + column / SCALE_BLOCK * PANEL) : x;
}

// Writes B[k … k + depth, from … to] as panels of [BLOCK_DEPTH, PANEL] floats, where B is Wᵀ, or W going backward.
INLINE void unpack_body(Format format, float *out, Matrix w, bool backward, int k, int depth, int from, int to) {
  int row = backward ? k : from, rows = backward ? depth : round_up(to - from, PANEL);
  int column = backward ? from : k, columns = backward ? round_up(to - from, PANEL) : depth;
  for (int i = 0; i < rows; i += LANES) {
    for (int j = 0; j < columns; j += LANES) {
      vec square[LANES];
      unsigned first = (unsigned)(column + j) / LANES * LANES;  // Which it is already, as the compiler now knows.
      UNROLL for (int n = 0; n < LANES; n++) square[n] = column_of(format, w, row + i, first + n);
      if (backward) transpose(square);
      unsigned down = backward ? i : j, across = backward ? j : i;
      float *at = out + (across / PANEL * BLOCK_DEPTH + down) * PANEL + across % PANEL;
      UNROLL for (int n = 0; n < LANES; n++) store(at + n * PANEL, square[n]);
    }
  }
}

static void unpack(float *out, Matrix w, bool backward, int k, int depth, int from, int to) {
  UNROLL for (Format format = F32; format < FORMATS; format++) {
    if (w.format == format) unpack_body(format, out, w, backward, k, depth, from, to);
  }
}

// Rounds to bfloat16, to the nearest and to even, and puts two numbers in each word.
INLINE vec pair(vec low, vec high) {
  uvec a = (uvec)low, b = (uvec)high;
  return (vec)((a + 0x7fff + (a >> 16 & 1)) >> 16 | ((b + 0x7fff + (b >> 16 & 1)) & 0xffff0000));
}

static void pair_panels(float *panels, int depth, int width) {
  for (int column = 0; column < width; column += PANEL, panels += BLOCK_DEPTH * PANEL) {
    for (int k = 0; k < depth; k += 2) {
      for (int v = 0; v < PANEL; v += LANES) {
        const float *at = panels + k * PANEL + v;
        store(panels + k / 2 * PANEL + v, pair(load(at), load(at + PANEL)));
      }
    }
  }
}

#define EVEN(odd, lane) 2 * (lane) + odd
static void pair_rows(float *out, const float *x, ptrdiff_t x_row, int rows, int depth) {
  for (int i = 0; i < rows; i++, x += x_row, out += BLOCK_DEPTH / 2) {
    for (int k = 0; k < depth; k += 2 * LANES) {
      vec a = load_some(x + k, depth - k), b = load_some(x + k + LANES, depth - k - LANES);
      store(out + k / 2, pair(SHUFFLE(a, b, EACH_LANE(EVEN, 0)), SHUFFLE(a, b, EACH_LANE(EVEN, 1))));
    }
  }
}

// A tile at the right edge of C goes through a full one.
static void clipped_tile(Format format, int rows, int columns, const Tile *t) {
  if (columns >= PANEL) {
    tile(format, rows, t);
    return;
  }
  float full[ROWS * PANEL];
  Tile inner = *t;
  inner.c = full;
  inner.c_row = PANEL;
  for (int i = 0; t->onto != REPLACE && i < rows; i++) {
    for (int v = 0; v < PANEL; v += LANES) store(full + i * PANEL + v, load_some(t->c + i * t->c_row + v, columns - v));
  }
  tile(format, rows, &inner);
  for (int i = 0; i < rows; i++) {
    for (int v = 0; v < columns; v += LANES)
      store_some(t->c + i * t->c_row + v, load(full + i * PANEL + v), columns - v);
  }
}

// A task's part of y.
typedef struct {
  int row, rows, from, to;
} Part;

static int width_of(const Product *p) { return p->backward ? p->w[0].columns : p->w[0].rows; }

// Adds one term's depths from `k` to a part of y.
static void add_block(const Product *p, int term, Part part, int k, int depth, bool accumulate, float *scratch) {
  Matrix w = p->w[term];
  const int x_row = p->backward ? w.rows : w.columns, width = width_of(p);
  const bool paired = p->bfloat16 && term == 0;
  const bool readable = w.format == BF16 || (!paired && (w.format == F32 || (w.format == INT8 && part.rows <= ROWS)));
  const bool in_place = readable && !p->backward;
  const Format format = paired ? PAIRS : in_place ? w.format : F32;
  float *pairs = scratch + BLOCK_DEPTH * BLOCK_WIDTH;
  if (!in_place) unpack(scratch, w, p->backward, k, depth, part.from, part.to);
  if (!in_place && paired) pair_panels(scratch, depth, part.to - part.from);

  Tile t = {.c_row = width, .onto = accumulate ? ADD : REPLACE, .a_step = 1, .b_step = PANEL};
  t.depth = paired ? ceil_div(depth, 2) : depth;
  t.a_row = paired ? BLOCK_DEPTH / 2 : x_row;
  const size_t block_bytes = (size_t)depth * PANEL * bits_of(w.format) / 8;
  const int passes = ceil_div(part.rows, ROWS);
  for (int i = 0, pass = 0, rows; i < part.rows; i += rows, pass++) {
    rows = next_rows(part.rows - i);
    const float *x = p->x[term] + (size_t)(part.row + i) * x_row + k;
    if (paired) pair_rows(pairs, x, x_row, rows, depth);
    t.a = paired ? pairs : x;
    for (int column = part.from; column < part.to; column += PANEL) {
      t.c = p->y + (size_t)(part.row + i) * width + column;
      t.ahead = t.b = scratch + (column - part.from) * BLOCK_DEPTH;
      if (in_place) {
        const uint32_t *panel = panel_of(w, column);
        t.b = panel + (size_t)k / SCALE_BLOCK * bits_of(w.format) * PANEL;
        t.scales = scales_of(w, panel) + k / SCALE_BLOCK * PANEL;
        // The passes over one block share the fetching of the next.
        t.ahead = (const char *)t.b + block_bytes + block_bytes * pass / passes;
        t.ahead_step = ceil_div(4 * PANEL, passes);
      }
      clipped_tile(format, rows, part.to - column, &t);
    }
  }
}

typedef struct {
  const Product *p;
  int height, width, across;  // Of a part, and the number of parts side by side.
} ProductJob;

static void product_task(const void *argument, int index, float *scratch) {
  const ProductJob *job = argument;
  const Product *p = job->p;
  const int width = width_of(p), row = index / job->across * job->height, from = index % job->across * job->width;
  const int rows = min(job->height, p->rows - row), to = min(from + job->width, width);
  const bool started = p->addend || p->bias;
  for (int i = row; (p->bias || (p->addend && p->addend != p->y)) && i < row + rows; i++) {
    for (int j = from; j < to; j += LANES) {
      size_t at = (size_t)i * width + j;
      vec start = p->addend ? load_some(p->addend + at, to - j) : splat(0);
      store_some(p->y + at, p->bias ? start + load_some(p->bias + j, to - j) : start, to - j);
    }
  }
  // With few rows, one panel is finished before the next, so that the weights are read in the order of memory.
  const int span = rows <= FEW_ROWS && !p->backward && !p->bfloat16 ? PANEL : BLOCK_WIDTH;
  for (int term = 0; term < p->terms; term++) {
    const int depth = p->backward ? p->w[term].rows : p->w[term].columns;
    const int stride = round_up(ceil_div(depth, ceil_div(depth, BLOCK_DEPTH)), SCALE_BLOCK);
    for (int column = from; column < to; column += span) {
      Part part = {row, rows, column, min(column + span, to)};
      for (int k = 0; k < depth; k += stride) {
        add_block(p, term, part, k, min(stride, depth - k), started || term > 0 || k > 0, scratch);
      }
    }
  }
}

static void product(Pool *pool, const Product *p) {
  // Two parts for each thread, or a multiple of that. They are cut by columns first, so that weights are read once.
  const int width = width_of(p), wanted = 2 * pool_threads(pool), narrowest = p->rows <= FEW_ROWS ? PANEL : 96;
  const int across = round_up(ceil_div(width, BLOCK_WIDTH), pool_threads(pool));
  ProductJob job = {.p = p, .width = max(narrowest, round_up(ceil_div(width, across), PANEL))};
  job.across = ceil_div(width, job.width);
  job.height = max(FEW_ROWS, round_up(ceil_div(p->rows, ceil_div(wanted, job.across)), ROWS));
  const int tasks = job.across * ceil_div(p->rows, job.height);
  pool_run(pool, product_task, &job, tasks, BLOCK_DEPTH * (BLOCK_WIDTH + ROWS));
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
    multiply(o->rank, padded, t);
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

static void embed(float *y, Matrix table, const int32_t *tokens, int rows) {
  for (int i = 0; i < rows; i++) {
    int lane = tokens[i] % LANES;
    for (int j = 0; j < table.columns; j++) *y++ = column_of(table.format, table, tokens[i] - lane, j)[lane];
  }
}
