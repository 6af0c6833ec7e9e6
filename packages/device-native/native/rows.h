// The kernels that treat each row alone.
#pragma once
#include <math.h>

#include "kernels.h"
#include "simd.h"

typedef struct {
  void (*function)(const void *arguments, size_t row);
  const void *arguments;
  int rows, rows_per_task;
} RowJob;

static void row_task(const void *argument, int index, float *scratch) {
  const RowJob *job = argument;
  const int first = index * job->rows_per_task, end = min(first + job->rows_per_task, job->rows);
  for (int row = first; row < end; row++) job->function(job->arguments, row);
  (void)scratch;
}

static void each_row(Pool *pool, void (*function)(const void *, size_t), const void *arguments, int rows, int width) {
  // Fewer numbers than this are not worth handing to another thread.
  RowJob job = {function, arguments, rows, ceil_div(8192, width)};
  pool_run(pool, row_task, &job, ceil_div(rows, job.rows_per_task), 0);
}

// With r = 1 / √(mean(x²) + ε) and h = ∂y · weight, ∂x = r (h − x r² mean(h x)).
static void norm_row(const void *arguments, size_t row) {
  const Norm a = *(const Norm *)arguments;
  const int n = a.width;
  const size_t at = row * n;
  vec squares = splat(0), products = splat(0);
  for (int i = 0; i < n; i += LANES) {
    vec x = load_some(a.x + at + i, n - i);
    squares = fused(x, x, squares);
    if (a.d_y) products = fused(load_some(a.d_y + at + i, n - i) * load_some(a.weight + i, n - i), x, products);
  }
  const float r = 1 / sqrtf(sum_lanes(squares) / n + a.epsilon), pull = r * r * sum_lanes(products) / n;
  for (int i = 0; i < n; i += LANES) {
    vec x = load_some(a.x + at + i, n - i), weight = load_some(a.weight + i, n - i);
    vec out = a.d_y ? (load_some(a.d_y + at + i, n - i) * weight - x * pull) * r : x * r * weight;
    store_some(a.out + at + i, a.addend ? out + load_some(a.addend + at + i, n - i) : out, n - i);
  }
}

static void norm(Pool *pool, const Norm *a) { each_row(pool, norm_row, a, a->rows, a->width); }

static void rotate_row(const void *arguments, size_t row) {
  const Rotation a = *(const Rotation *)arguments;
  const int n = a.half;
  for (int i = 0; i < n; i += LANES) {
    vec cos = load_some(a.cos + row * n + i, n - i), sin = load_some(a.sin + row * n + i, n - i);
    if (a.backward) sin = -sin;
    for (int head = 0; head < a.heads; head++) {
      const size_t at = (row * a.heads + head) * 2 * n + i;
      vec first = load_some(a.x + at, n - i), second = load_some(a.x + at + n, n - i);
      store_some(a.y + at, first * cos - second * sin, n - i);
      store_some(a.y + at + n, second * cos + first * sin, n - i);
    }
  }
}

static void rotate(Pool *pool, const Rotation *a) { each_row(pool, rotate_row, a, a->rows, a->heads * 2 * a->half); }

// Both activations are f = x σ(u), so f′ = σ + f (1 − σ) u′. For SiLU, u = x.
static void swiglu_row(const void *arguments, size_t row) {
  const Swiglu a = *(const Swiglu *)arguments;
  for (int i = 0; i < a.width; i += LANES) {
    const size_t at = row * a.width + i;
    const int left = a.width - i;
    vec gate = load_some(a.gate + at, left), up = load_some(a.up + at, left);
    vec u = a.gelu ? gate * (GELU_A + GELU_B * gate * gate) : gate;
    // Only e^−|u| is taken, which cannot overflow.
    vec small = exp2_shifted(larger(u, -u) * -LOG2_E, splat(0));
    vec sigmoid = choose(gate > 0, splat(1), small) / (1 + small), f = gate * sigmoid;
    if (a.d_y) {
      vec complement = choose(gate > 0, small, splat(1)) / (1 + small), d_y = load_some(a.d_y + at, left);
      vec slope = sigmoid + f * complement * (a.gelu ? GELU_A + 3 * GELU_B * gate * gate : splat(1));
      store_some(a.d_gate + at, d_y * up * slope, left);
      store_some(a.d_up + at, d_y * f, left);
    }
    store_some(a.y + at, f * up, left);
  }
}

static void swiglu(Pool *pool, const Swiglu *a) { each_row(pool, swiglu_row, a, a->rows, a->width); }

// With z = logit − max and S = Σ eᶻ: H = log S − Σ eᶻ z / S, two terms of one sign, and ∂H/∂z = −p (log p + H).
static void softmax_row(const void *arguments, size_t row) {
  const Softmax a = *(const Softmax *)arguments;
  const int n = a.width;
  float *x = a.logits + row * n, *slopes = a.entropy ? a.d_entropy + row * n : NULL;
  vec largest = splat(x[0]);
  for (int i = 0; i < n; i += LANES) {
    largest = larger(choose(lane_indices() < n - i, load_some(x + i, n - i), largest), largest);
  }
  float top = x[0];
  for (int i = 0; i < LANES; i++) top = fmaxf(top, largest[i]);

  // A long sum of floats would lose the small terms that follow a large one.
  double sum = 0, moment = 0;
  for (int start = 0; start < n; start += 256) {
    vec sums = splat(0), moments = splat(0);
    for (int i = start; i < min(start + 256, n); i += LANES) {
      vec z = load_some(x + i, n - i) - top;
      vec e = choose(lane_indices() < n - i, exp2_shifted(z * LOG2_E, splat(0)), splat(0));
      sums += e;
      moments = fused(e, z, moments);
      store_some(x + i, e, n - i);
      if (slopes) store_some(slopes + i, z, n - i);
    }
    sum += sum_lanes(sums);
    moment += sum_lanes(moments);
  }
  const float share = 1 / sum, mean = moment / sum;
  a.normalizer[row] = top + log(sum);
  if (a.entropy) a.entropy[row] = log(sum) - mean;
  for (int i = 0; i < n; i += LANES) {
    vec p = load_some(x + i, n - i) * share;
    store_some(x + i, p, n - i);
    if (slopes) store_some(slopes + i, p * (mean - load_some(slopes + i, n - i)), n - i);
  }
}

static void softmax(Pool *pool, const Softmax *a) { each_row(pool, softmax_row, a, a->rows, a->width); }
