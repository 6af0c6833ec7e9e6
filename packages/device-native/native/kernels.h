// What each kernel computes. reference.c says the same in plain loops, and tuned.c is compiled once for each
// instruction set. Arrays are row-major, and kernels trust their arguments: binding.c checks them.
//
// Going forward, a row's result has the same bits whatever other rows are computed with it, and on however many
// threads. So the learner may take activations from the sampler, and a resumed run learns the same weights.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pool.h"

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline int ceil_div(int a, int b) { return (a + b - 1) / b; }
static inline int round_up(int a, int b) { return ceil_div(a, b) * b; }

typedef enum { F32, BF16, F16, INT8, INT4, FORMATS } Format;

// Columns that share a scale in the integer formats.
#define SCALE_BLOCK 32

static inline int bits_of(Format format) { return format == F32 ? 32 : format == INT8 ? 8 : format == INT4 ? 4 : 16; }
static inline bool has_scales(Format format) { return format == INT8 || format == INT4; }

// Weights in panels of consecutive rows. A panel holds the first 32-bit word of each of its rows, then the second, and
// so on, so one vector load reads a column. Its scales follow in the same order. Padding is zero.
typedef struct {
  Format format;
  int rows, columns;
  const uint32_t *words;
} Matrix;

static inline int value_words(Matrix w) { return ceil_div(w.columns, SCALE_BLOCK) * bits_of(w.format); }
static inline int scale_words(Matrix w) { return has_scales(w.format) ? ceil_div(w.columns, SCALE_BLOCK) : 0; }
static inline size_t row_words(Matrix w) { return value_words(w) + scale_words(w); }
static inline size_t packed_words(Matrix w, int panel) { return round_up(w.rows, panel) * row_words(w); }
static inline size_t row_bytes(Matrix w) { return ((size_t)w.columns * bits_of(w.format) + 7) / 8; }

// One of LoRA's matrices, A or Bᵀ, is a factor: [rank, width], with each row padded by zeros to this length.
static inline size_t factor_row(int width) { return round_up(width, 32); }

// y = scale · x factorᵀ, which is [rows, rank].
typedef struct {
  float *y;
  const float *x, *factor;
  int rows, rank, width;
  float scale;
} Narrow;

// y = addend + bias + x Wᵀ + narrow factor, with x W going backward.
typedef struct {
  float *y;
  const float *addend, *bias;  // Either may be NULL, and the addend may be y.
  int rows, rank;              // The rank is 0 without LoRA.
  bool backward;
  bool bfloat16;  // Rounds x and W to bfloat16. Sums stay in 32 bits.
  const float *x, *narrow, *factor;
  Matrix w;
} Product;

static inline int width_of(const Product *p) { return p->backward ? p->w.columns : p->w.rows; }
static inline int depth_of(const Product *p) { return p->backward ? p->w.rows : p->w.columns; }

// gradient += narrowᵀ wide, which is [rank, width], or its transpose.
typedef struct {
  float *gradient;
  const float *narrow, *wide;
  int rows, rank, width;
  bool transposed;
} Outer;

// Forward, out = addend + weight · x / √(mean(x²) + ε). Given `d_y`, out = addend + ∂x. `out` may be any of the inputs.
typedef struct {
  float *out;
  const float *x, *weight, *d_y, *addend;
  int rows, width;
  float epsilon;
} Norm;

// Turns each pair (xᵢ, xᵢ₊ₙ) of every head by its row's i-th angle, or back. `cos` and `sin` are [rows, n].
typedef struct {
  float *y;
  const float *x, *cos, *sin;
  int rows, heads, half;
  bool backward;
} Rotation;

// y = silu(gate) · up, or with GELU's tanh approximation in its place. Given `d_y`, also the gradients of both.
typedef struct {
  float *y, *d_gate, *d_up;
  const float *gate, *up, *d_y;
  int rows, width;
  bool gelu;
} Swiglu;

// GELU(x) = x σ(x (a + b x²)), since 1 + tanh(u) = 2 σ(2u).
#define GELU_A 1.5957691216057308f
#define GELU_B (0.044715f * GELU_A)

// Turns logits into probabilities p in place, and gives log Σ exp. Given `entropy`, also H and ∂H/∂logits.
typedef struct {
  float *logits, *normalizer, *entropy, *d_entropy;
  int rows, width;
} Softmax;

// With queries in depth-first order, those that see a key are consecutive: the ones from `from` to before `to`.
// A sliding window hides it from any of those whose depth has reached `horizon`, unless that is 0.
typedef struct {
  int32_t slot, from, to, horizon;
} Key;

// y = softmax(q Kᵀ / √size) V over the keys that each query sees. Going backward, the gradients of the keys and values
// are added to their tables.
typedef struct {
  int rows, heads, kv_heads, size, key_count;
  bool bfloat16;               // Rounds both sides of every product. Sums and the softmax stay in 32 bits.
  const int32_t *order;        // The row of each query.
  const int32_t *depths;       // And its depth.
  const Key *seen;             // Ancestors first.
  const float *q;              // [rows, heads, size]
  const float *keys, *values;  // [slots, kv_heads, size]
  float *y;                    // [rows, heads, size]
  float *normalizer;           // [rows, heads]: log₂ Σ exp(score)
  const float *d_y;
  float *d_q, *d_keys, *d_values;
} Attention;

typedef struct {
  const char *name;
  int panel;  // Rows in a panel of a matrix.
  void (*product)(Pool *, const Product *);
  void (*narrow)(Pool *, const Narrow *);
  void (*outer)(Pool *, const Outer *);
  void (*embed)(float *y, Matrix table, const int32_t *tokens, int rows);
  void (*norm)(Pool *, const Norm *);
  void (*rotate)(Pool *, const Rotation *);
  void (*swiglu)(Pool *, const Swiglu *);
  void (*softmax)(Pool *, const Softmax *);
  void (*attend)(Pool *, const Attention *);
  void (*attend_backward)(Pool *, const Attention *);
} Kernels;

// Lays out a matrix whose rows are `row_bytes` long, with its scales if it has any, in `packed_words` words.
void pack(uint32_t *words, int panel, Matrix shape, const uint8_t *values, const float *scales);

// The tuned kernels that this processor can run, fastest first, and then NULL.
const Kernels *supported_kernels(int index);
