// The loop that does nearly all of the arithmetic: C += A B for a tile of C that stays in registers. Each number of A
// is broadcast, and multiplies a row of B, which is one panel wide and is widened to 32 bits as it is read. Every
// result is one chain of fused multiply-adds in the order of the depth, so it does not depend on the tile's shape.
#pragma once
#include "kernels.h"
#include "simd.h"

// Not a format of weights: both A and B hold pairs of bfloat16 numbers, and the depth counts pairs.
#define PAIRS FORMATS

// Pairs neighbours, as A needs when its depth lies along memory. Writes whole vectors, and `out` may be `x`.
INLINE void pair_across(float *out, const float *x, int count) {
  for (int i = 0; i < count; i += 2 * LANES) {
    store(out + i / 2, pair_neighbours(load_some(x + i, count - i), load_some(x + i + LANES, count - i - LANES)));
  }
}

// Pairs consecutive rows of whole vectors, as B needs. If both sides are paired `in_order`, a tile adds the products
// row by row. `out` may be `x`.
INLINE void pair_down(float *out, const float *x, int rows, int width, bool in_order) {
  for (int i = 0; i < rows; i += 2, x += 2 * width, out += width) {
    for (int j = 0; j < width; j += LANES) {
      vec first = load(x + j), second = i + 1 < rows ? load(x + width + j) : splat(0);
      store(out + j, in_order ? pair(second, first) : pair(first, second));
    }
  }
}

// How the products meet C. CHAIN carries on from it, so the result does not depend on where the depth was cut. ADD sums
// them apart, which loses fewer of their digits when C is large, as a residual stream is.
typedef enum { REPLACE, ADD, CHAIN } Onto;

typedef struct {
  float *c;
  ptrdiff_t c_row;
  Onto onto;
  const float *a;
  ptrdiff_t a_row, a_step;
  const void *b;
  ptrdiff_t b_step;  // In words.
  const float *scales;
  int depth;
  // Memory that will be needed soon. Each word of B fetches `ahead_step` more bytes of it.
  const char *ahead;
  ptrdiff_t ahead_step;
} Tile;

// The `j`-th number of each word. The integer formats have yet to be scaled.
INLINE vec widen(Format format, uvec word, int j) {
  if (format == F32) return (vec)word;
  int bits = bits_of(format);
  uvec top = word << (32 - bits * (j + 1));
  if (has_scales(format)) return __builtin_convertvector((ivec)top >> (32 - bits), vec);
  if (format == BF16) return (vec)(j == 0 ? top : top & 0xffff0000);
  // The fields move to their places in a float, and a factor corrects the exponent's bias.
  return (vec)((uvec)((ivec)top >> 3) & 0x8fffe000) * 0x1p112f;
}

INLINE void step(Format format, int rows, const Tile *t, vec sums[ROWS][VECTORS], const float *a, const uint32_t *b,
                 int k, int j) {
  vec w[VECTORS];
  UNROLL for (int v = 0; v < VECTORS; v++) {
    w[v] = widen(format == PAIRS ? F32 : format, (uvec)load(b + v * LANES), j);
    if (has_scales(format)) w[v] *= load(t->scales + (unsigned)k / SCALE_BLOCK * PANEL + v * LANES);
  }
  UNROLL for (int i = 0; i < rows; i++) {
    vec x = splat(a[i * t->a_row]);
    UNROLL for (int v = 0; v < VECTORS; v++) {
      sums[i][v] = format == PAIRS ? dot_pairs((uvec)x, (uvec)w[v], sums[i][v]) : fused(x, w[v], sums[i][v]);
    }
  }
}

// `format` and `rows` are constants wherever this is inlined.
INLINE void tile_body(Format format, int rows, const Tile *t) {
  vec sums[ROWS][VECTORS];
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int v = 0; v < VECTORS; v++) {
      sums[i][v] = t->onto == CHAIN ? load(t->c + i * t->c_row + v * LANES) : splat(0);
    }
  }
  const int per_word = format == PAIRS ? 1 : 32 / bits_of(format);
  const ptrdiff_t a_step = per_word == 1 ? t->a_step : 1;
  const float *a = t->a;
  const uint32_t *b = t->b;
  const char *ahead = t->ahead;
  int k = 0;
  for (; k + per_word <= t->depth; k += per_word, a += per_word * a_step, b += t->b_step) {
    if (format != F32) __builtin_prefetch(ahead += t->ahead_step, 0, 2);
    UNROLL for (int j = 0; j < per_word; j++) step(format, rows, t, sums, a + j * a_step, b, k, j);
  }
  for (int j = 0; k + j < t->depth; j++) step(format, rows, t, sums, a + j * a_step, b, k, j);
  float *c = t->c;
  const ptrdiff_t c_row = t->c_row;
  if (t->onto == ADD) {
    UNROLL for (int i = 0; i < rows; i++) {
      UNROLL for (int v = 0; v < VECTORS; v++) sums[i][v] += load(c + i * c_row + v * LANES);
    }
  }
  UNROLL for (int i = 0; i < rows; i++) {
    UNROLL for (int v = 0; v < VECTORS; v++) store(c + i * c_row + v * LANES, sums[i][v]);
  }
}

INLINE void tile_rows(Format format, int rows, const Tile *t) {
  UNROLL for (int count = ROWS; count > 0; count--) {
    if (rows == count) tile_body(format, count, t);
  }
}

// At most ROWS rows. F16 and INT4 are widened in advance, and for BF16 and INT8, A's depth lies along memory.
static __attribute__((noinline)) void tile(Format format, int rows, const Tile *t) {
  if (format == F32) tile_rows(F32, rows, t);
  if (format == BF16) tile_rows(BF16, rows, t);
  if (format == INT8) tile_rows(INT8, rows, t);
  if (format == PAIRS) tile_rows(PAIRS, rows, t);
}

// The height of the next tile, when `left` rows remain. The last two share theirs, since a low tile is slow.
INLINE int next_rows(int left) { return left <= ROWS ? left : left < 2 * ROWS ? (left + 1) / 2 : ROWS; }

// The tiles of a whole C, in F32 or PAIRS. The width of B and C is a multiple of a panel.
static void multiply(Format format, int rows, int width, Tile t) {
  const float *b = t.b;
  t.ahead = t.b;
  float *c = t.c;
  for (int row = 0, count; row < rows; row += count, t.a += count * t.a_row) {
    count = next_rows(rows - row);
    for (int column = 0; column < width; column += PANEL) {
      t.b = b + column;
      t.c = c + row * t.c_row + column;
      tile(format, count, &t);
    }
  }
}
