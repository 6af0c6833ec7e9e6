// Products with packed weights. One copy serves both directions: going backward, a task transposes a block of it into
// scratch, which costs little beside multiplying every row by that block.
#pragma once
#include "tile.h"

// A block of weights is at most this many words deep and wide, so that it stays in the second-level cache while the
// rows pass.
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

// A square of B, which is Wᵀ, or W going backward. In pairs, it covers twice the depth.
INLINE void square_at(Format format, vec square[LANES], Matrix w, bool backward, bool paired, unsigned k, unsigned j) {
  // They are such multiples already, as the compiler now knows.
  k = k / LANES * LANES, j = j / LANES * LANES;
  UNROLL for (int n = 0; n < LANES; n++) {
    if (backward) {
      square[n] = column_of(format, w, k, j + n);
      if (paired) square[n] = pair_neighbours(square[n], column_of(format, w, k + LANES, j + n));
    } else if (paired) {
      square[n] = pair(column_of(format, w, j, k + 2 * n), column_of(format, w, j, k + 2 * n + 1));
    } else {
      square[n] = column_of(format, w, j, k + n);
    }
  }
  if (backward) transpose(square);
}

// Writes B[k … k + depth, from … to] as panels of [BLOCK_DEPTH, PANEL] words. It reads W in the order of its rows.
INLINE void unpack_body(Format format, float *out, Matrix w, bool backward, bool paired, int k, int depth, int from,
                        int to) {
  const int per_word = paired ? 2 : 1, words = ceil_div(depth, per_word), width = round_up(to - from, PANEL);
  for (int i = 0; i < (backward ? words : width); i += LANES) {
    for (int j = 0; j < (backward ? width : words); j += LANES) {
      const unsigned down = backward ? i : j, across = backward ? j : i;
      vec square[LANES];
      square_at(format, square, w, backward, paired, k + down * per_word, from + across);
      float *at = out + (across / PANEL * BLOCK_DEPTH + down) * PANEL + across % PANEL;
      UNROLL for (int n = 0; n < LANES; n++) store(at + n * PANEL, square[n]);
    }
  }
}

static void unpack(float *out, const Product *p, int k, int depth, int from, int to) {
  UNROLL for (Format format = F32; format < FORMATS; format++) {
    if (p->w.format != format) continue;
    if (p->bfloat16) unpack_body(format, out, p->w, p->backward, true, k, depth, from, to);
    if (!p->bfloat16) unpack_body(format, out, p->w, p->backward, false, k, depth, from, to);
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

typedef struct {
  const Product *p;
  float *pairs;  // x in bfloat16, with rows of `pairs_row` words.
  int pairs_row;
  int height, width, across;  // Of a part, and the number of parts side by side.
} ProductJob;

static void pair_task(const void *argument, int index, float *scratch) {
  const ProductJob *job = argument;
  const int depth = depth_of(job->p), first = index * FEW_ROWS;
  for (size_t i = first; i < (size_t)min(first + FEW_ROWS, job->p->rows); i++) {
    pair_across(job->pairs + i * job->pairs_row, job->p->x + i * depth, depth);
  }
  (void)scratch;
}

// Adds the depths from `k` to a part of y. With the last of them comes LoRA's term, while each tile is still at hand.
static void add_block(const ProductJob *job, Part part, int k, int depth, bool accumulate, float *scratch) {
  const Product *p = job->p;
  const Matrix w = p->w;
  const int width = width_of(p), per_word = p->bfloat16 ? 2 : 1;
  const bool readable =
      w.format == BF16 || (!p->bfloat16 && (w.format == F32 || (w.format == INT8 && part.rows <= ROWS)));
  const bool in_place = readable && !p->backward, is_last = k + depth == depth_of(p);
  const Format format = p->bfloat16 ? PAIRS : in_place ? w.format : F32;
  if (!in_place) unpack(scratch, p, k, depth, part.from, part.to);

  Tile t = {.c_row = width, .onto = accumulate ? ADD : REPLACE, .a_step = 1, .b_step = PANEL};
  t.depth = ceil_div(depth, per_word);
  t.a_row = p->bfloat16 ? job->pairs_row : depth_of(p);
  Tile lora = {
      .c_row = width, .onto = ADD, .a_row = p->rank, .a_step = 1, .b_step = factor_row(width), .depth = p->rank};
  const size_t block_bytes = (size_t)depth * PANEL * bits_of(w.format) / 8;
  const int passes = ceil_div(part.rows, ROWS);
  for (int i = 0, pass = 0, tiles = 0, rows; i < part.rows; i += rows, pass++) {
    const size_t row = part.row + i;
    rows = next_rows(part.rows - i);
    t.a = (p->bfloat16 ? job->pairs : p->x) + row * t.a_row + k / per_word;
    for (int column = part.from; column < part.to; column += PANEL) {
      t.c = lora.c = p->y + row * width + column;
      t.ahead = t.b = scratch + (column - part.from) * BLOCK_DEPTH;
      if (in_place) {
        const uint32_t *panel = panel_of(w, column);
        t.b = panel + (size_t)k / SCALE_BLOCK * bits_of(w.format) * PANEL;
        t.scales = scales_of(w, panel) + k / SCALE_BLOCK * PANEL;
        // The passes over one block share the fetching of the next.
        const char *next =
            is_last ? (const char *)panel_of(w, column + part.to - part.from) : (const char *)t.b + block_bytes;
        t.ahead = next + block_bytes * pass / passes;
        t.ahead_step = ceil_div(4 * PANEL, passes);
      } else if (p->backward) {
        // The next block is a run of words in each of several panels of W. The first tiles fetch one each.
        const int panel = (is_last ? 0 : k + depth) + tiles * PANEL, start = is_last ? part.to : part.from;
        const bool wanted = tiles++ * PANEL < depth;
        if (wanted) t.ahead = (const char *)panel_of(w, panel) + (size_t)start * PANEL * bits_of(w.format) / 8;
        t.ahead_step = wanted ? ceil_div((part.to - part.from) * PANEL * bits_of(w.format) / 8, t.depth) : 0;
      }
      clipped_tile(format, rows, part.to - column, &t);
      if (!is_last || p->rank == 0) continue;
      lora.a = p->narrow + row * p->rank;
      lora.b = p->factor + column;
      clipped_tile(F32, rows, part.to - column, &lora);
    }
  }
}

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
  const int span = rows <= FEW_ROWS && !p->backward ? PANEL : BLOCK_WIDTH;
  const int depth = depth_of(p), blocks = ceil_div(depth, p->bfloat16 ? 2 * BLOCK_DEPTH : BLOCK_DEPTH);
  const int stride = round_up(ceil_div(depth, blocks), SCALE_BLOCK);
  for (int column = from; column < to; column += span) {
    Part part = {row, rows, column, min(column + span, to)};
    for (int k = 0; k < depth; k += stride) add_block(job, part, k, min(stride, depth - k), started || k > 0, scratch);
  }
}

static void product(Pool *pool, const Product *p) {
  // Two parts for each thread, or a multiple of that. They are cut by columns first, so that weights are read once.
  const int width = width_of(p), wanted = 2 * pool_threads(pool), narrowest = p->rows <= FEW_ROWS ? PANEL : 96;
  const int across = round_up(ceil_div(width, BLOCK_WIDTH), pool_threads(pool));
  ProductJob job = {.p = p, .width = max(narrowest, round_up(ceil_div(width, across), PANEL))};
  job.across = ceil_div(width, job.width);
  job.height = max(FEW_ROWS, round_up(ceil_div(p->rows, ceil_div(wanted, job.across)), ROWS));
  if (p->bfloat16) {
    job.pairs_row = ceil_div(depth_of(p), 2 * LANES) * LANES;
    job.pairs = pool_shared(pool, (size_t)p->rows * job.pairs_row);
    if (!job.pairs) return;
    pool_run(pool, pair_task, &job, ceil_div(p->rows, FEW_ROWS), 0);
  }
  pool_run(pool, product_task, &job, job.across * ceil_div(p->rows, job.height), BLOCK_DEPTH * BLOCK_WIDTH);
}

static void embed(float *y, Matrix table, const int32_t *tokens, int rows) {
  for (int i = 0; i < rows; i++) {
    int lane = tokens[i] % LANES;
    for (int j = 0; j < table.columns; j++) *y++ = column_of(table.format, table, tokens[i] - lane, j)[lane];
  }
}
