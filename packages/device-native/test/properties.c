// Seeded property tests of every tuned kernel against reference.c, over ragged shapes and trees. It is a program of its
// own so that it also runs under AddressSanitizer and qemu. Every array is exactly as long as it must be.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../native/kernels.h"

extern const Kernels reference;
#ifdef EMULATED
extern const Kernels EMULATED;
#endif

static const Kernels *tuned;
static Pool *pool, *lone;
static int seed, failures;
static uint64_t state;

static uint32_t random_bits(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}
static int between(int low, int high) { return low + random_bits() % (high - low + 1); }
static bool coin(void) { return between(0, 1); }
// Mostly small, and now and then up to `most`.
static int ragged(int most) { return between(1, between(0, 2) ? min(most, 40) : most); }

static void *owned[64];
static int owned_count;
static void *bytes(size_t count) { return owned[owned_count++] = calloc(count, 1); }

static float *floats(size_t count, float size) {
  float *x = bytes(4 * count);
  for (size_t i = 0; i < count; i++) x[i] = size * ((int32_t)random_bits() / 0x1p31f);
  return x;
}
static float *copy(const float *x, size_t count) { return memcpy(bytes(4 * count), x, 4 * count); }

static void expect_close(const char *what, const float *actual, const float *expected, size_t count, float share) {
  float largest = 1;
  for (size_t i = 0; i < count; i++) largest = fmaxf(largest, fabsf(expected[i]));
  for (size_t i = 0; i < count; i++) {
    if (fabsf(actual[i] - expected[i]) <= share * largest) continue;
    printf("%s, seed %d: %s[%zu] is %.9g, not %.9g\n", tuned->name, seed, what, i, actual[i], expected[i]);
    failures++;
    return;
  }
}

// The same random weights, packed for the tuned kernels and for the reference.
static void random_matrix(Matrix *ours, Matrix *plain, Format format, int rows, int columns) {
  Matrix w = {format, rows, columns, NULL};
  const size_t count = (size_t)rows * columns;
  uint8_t *values = format == F32 ? (uint8_t *)floats(count, 1) : bytes(rows * row_bytes(w));
  for (size_t i = 0; bits_of(format) == 16 && i < count; i++) {
    ((uint16_t *)values)[i] = format == F16 ? random_bits() & 0xbfff : (random_bits() & 0x83ff) | 0x3c00;
  }
  for (size_t i = 0; has_scales(format) && i < rows * row_bytes(w); i++) values[i] = random_bits();
  const float *scales = has_scales(format) ? floats((size_t)rows * scale_words(w), 0.02f) : NULL;
  for (int i = 0; i < 2; i++) {
    const int panel = (i ? &reference : tuned)->panel;
    uint32_t *words = bytes(4 * packed_words(w, panel));
    pack(words, panel, w, values, scales);
    *(i ? plain : ours) = (Matrix){format, rows, columns, words};
  }
}

static float *random_factor(int rank, int width) {
  float *factor = floats(rank * factor_row(width), 1);
  for (size_t i = 0; i < rank * factor_row(width); i++) factor[i] *= (int)(i % factor_row(width)) < width;
  return factor;
}

static void test_product(void) {
  Product p = {.rows = ragged(70), .rank = coin() ? ragged(20) : 0, .backward = coin(), .bfloat16 = coin()};
  const int width = ragged(420), depth = ragged(1650), count = p.rows * width;
  Matrix plain;
  random_matrix(&p.w, &plain, between(0, FORMATS - 1), p.backward ? depth : width, p.backward ? width : depth);
  p.x = floats(p.rows * depth, 1);
  p.narrow = floats(p.rows * p.rank, 1);
  p.factor = random_factor(p.rank, width);
  p.bias = coin() ? floats(width, 1) : NULL;
  p.addend = coin() ? floats(count, 1) : NULL;
  Product expected = p, alone = p;
  expected.w = plain;
  expected.y = floats(count, 1);
  p.y = p.addend ? copy(p.addend, count) : floats(count, 1);
  if (p.addend && coin()) p.addend = p.y;
  reference.product(pool, &expected);
  tuned->product(pool, &p);
  expect_close("product", p.y, expected.y, count, 1e-5);

  const int row = between(0, p.rows - 1);
  alone.rows = 1;
  alone.y = floats(width, 1);
  if (alone.addend) alone.addend += row * width;
  alone.x += row * depth, alone.narrow += row * p.rank;
  tuned->product(lone, &alone);
  expect_close("one row of a product", alone.y, p.y + row * width, width, 0);
}

static void test_narrow(void) {
  Narrow a = {.rows = ragged(100), .rank = ragged(20), .width = ragged(600), .scale = 0.3f};
  a.x = floats(a.rows * a.width, 1);
  a.factor = random_factor(a.rank, a.width);
  Narrow expected = a, alone = a;
  a.y = floats(a.rows * a.rank, 1), expected.y = floats(a.rows * a.rank, 1), alone.y = floats(a.rank, 1);
  reference.narrow(pool, &expected);
  tuned->narrow(pool, &a);
  expect_close("narrow", a.y, expected.y, a.rows * a.rank, 1e-5);

  const int row = between(0, a.rows - 1);
  alone.rows = 1, alone.x += row * a.width;
  tuned->narrow(lone, &alone);
  expect_close("one narrow row", alone.y, a.y + row * a.rank, a.rank, 0);
}

static void test_outer(void) {
  Outer o = {.rows = ragged(150), .rank = ragged(20), .width = ragged(300), .transposed = coin()};
  o.narrow = floats(o.rows * o.rank, 1);
  o.wide = floats(o.rows * o.width, 1);
  o.gradient = floats(o.rank * o.width, 1);
  Outer expected = o;
  expected.gradient = copy(o.gradient, o.rank * o.width);
  reference.outer(pool, &expected);
  tuned->outer(pool, &o);
  expect_close("outer", o.gradient, expected.gradient, o.rank * o.width, 1e-5);
}

static void test_embed(void) {
  Matrix ours, plain;
  random_matrix(&ours, &plain, between(0, FORMATS - 1), ragged(100), ragged(100));
  int32_t tokens[3] = {0, between(0, ours.rows - 1), ours.rows - 1};
  float *y = floats(3 * ours.columns, 1), *expected = floats(3 * ours.columns, 1);
  reference.embed(expected, plain, tokens, 3);
  tuned->embed(y, ours, tokens, 3);
  expect_close("embed", y, expected, 3 * ours.columns, 0);
}

static void test_norm(void) {
  Norm a = {.rows = ragged(100), .width = 1 + ragged(600), .epsilon = 1e-2f};
  const int count = a.rows * a.width;
  a.x = floats(count, 3);
  a.weight = floats(a.width, 2);
  a.d_y = coin() ? floats(count, 1) : NULL;
  a.addend = coin() ? floats(count, 1) : NULL;
  a.out = floats(count, 1);
  Norm expected = a;
  expected.out = floats(count, 1);
  reference.norm(pool, &expected);
  tuned->norm(pool, &a);
  expect_close("norm", a.out, expected.out, count, 1e-5);
}

static void test_rotate(void) {
  Rotation a = {.rows = ragged(100), .heads = between(1, 5), .half = ragged(70), .backward = coin()};
  const int count = a.rows * a.heads * 2 * a.half;
  a.x = floats(count, 1);
  a.cos = floats(a.rows * a.half, 1);
  a.sin = floats(a.rows * a.half, 1);
  a.y = floats(count, 1);
  Rotation expected = a;
  expected.y = floats(count, 1);
  reference.rotate(pool, &expected);
  tuned->rotate(pool, &a);
  expect_close("rotate", a.y, expected.y, count, 1e-6);
}

static void test_swiglu(void) {
  Swiglu a = {.rows = ragged(50), .width = ragged(600), .gelu = coin()};
  const int count = a.rows * a.width;
  a.gate = floats(count, coin() ? 4 : 200);
  a.up = floats(count, 1);
  a.d_y = coin() ? floats(count, 1) : NULL;
  Swiglu expected = a;
  a.y = bytes(4 * count), a.d_gate = bytes(4 * count), a.d_up = bytes(4 * count);
  expected.y = bytes(4 * count), expected.d_gate = bytes(4 * count), expected.d_up = bytes(4 * count);
  reference.swiglu(pool, &expected);
  tuned->swiglu(pool, &a);
  expect_close("swiglu", a.y, expected.y, count, 1e-6);
  expect_close("swiglu's d_gate", a.d_gate, expected.d_gate, count, 1e-5);
  expect_close("swiglu's d_up", a.d_up, expected.d_up, count, 1e-6);
}

static void test_softmax(void) {
  Softmax a = {.rows = between(1, 9), .width = ragged(3000)};
  const int count = a.rows * a.width;
  Softmax expected = a;
  a.logits = floats(count, coin() ? 3 : 100), expected.logits = copy(a.logits, count);
  a.normalizer = bytes(4 * a.rows), expected.normalizer = bytes(4 * a.rows);
  if (coin()) {
    a.entropy = bytes(4 * a.rows), expected.entropy = bytes(4 * a.rows);
    a.d_entropy = bytes(4 * count), expected.d_entropy = bytes(4 * count);
  }
  reference.softmax(pool, &expected);
  tuned->softmax(pool, &a);
  expect_close("softmax", a.logits, expected.logits, count, 1e-6);
  expect_close("softmax's normalizer", a.normalizer, expected.normalizer, a.rows, 1e-6);
  if (!a.entropy) return;
  expect_close("entropy", a.entropy, expected.entropy, a.rows, 1e-6);
  expect_close("d_entropy", a.d_entropy, expected.d_entropy, count, 1e-6);
}

static int32_t *shuffled(int count) {
  int32_t *order = bytes(4 * count);
  for (int i = 0; i < count; i++) {
    int j = between(0, i);
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

// A forest in depth-first order. Its leaves are queries, and so are some of its other nodes. Half have a window.
static void random_tree(Attention *a) {
  const int count = a->key_count, branching = between(2, 200), asking = between(1, 12);
  const int32_t *slots = shuffled(count);
  Key *seen = bytes(count * sizeof(Key));
  const int window = coin() ? ragged(120) : 0;
  int *path = bytes(4 * count), *depths = bytes(4 * count), depth = 0;
  for (int i = 0; i < count; i++) {
    seen[i] = (Key){slots[i], a->rows, 0, window ? depth + window : 0};
    path[depth++] = i;
    const int climbs = i == count - 1 ? depth : between(1, branching) == 1 ? between(1, depth) : 0;
    if (climbs > 0 || between(1, asking) == 1) depths[a->rows++] = depth - 1;
    for (int j = 0; j < climbs; j++) seen[path[--depth]].to = a->rows;
  }
  a->seen = seen, a->depths = depths;
  a->order = shuffled(a->rows);
}

static void test_attention(void) {
  Attention a = {.kv_heads = between(1, 2), .size = ragged(70), .key_count = coin() ? ragged(100) : between(1, 350)};
  a.heads = a.kv_heads * between(1, 3);
  a.bfloat16 = coin();
  random_tree(&a);
  const int heads = a.rows * a.heads, count = heads * a.size, cached = a.key_count * a.kv_heads * a.size;
  // Large queries saturate the softmax, and leave a gradient that is smaller than bfloat16's error.
  a.q = floats(count, a.bfloat16 || coin() ? 2 : 40);
  const float rounding = a.bfloat16 ? 1e-2 : 0;
  a.keys = floats(cached, 2), a.values = floats(cached, 1), a.d_y = floats(count, 1);
  Attention expected = a, alone = a;
  a.y = floats(count, 1), expected.y = floats(count, 1);
  a.normalizer = floats(heads, 1), expected.normalizer = floats(heads, 1);
  reference.attend(pool, &expected);
  tuned->attend(pool, &a);
  expect_close("attention", a.y, expected.y, count, 3e-5 + rounding);
  expect_close("attention's normalizer", a.normalizer, expected.normalizer, heads, 1e-5);

  const int query = between(0, a.rows - 1), width = a.heads * a.size;
  Key *path = bytes(a.key_count * sizeof(Key));
  alone.key_count = 0;
  for (int i = 0; i < a.key_count; i++) {
    const Key key = a.seen[i];
    const bool is_near = !key.horizon || a.depths[query] < key.horizon;
    if (key.from <= query && query < key.to && is_near) path[alone.key_count++] = (Key){key.slot, 0, 1, 0};
  }
  alone.rows = 1, alone.order = bytes(4), alone.seen = path, alone.q += a.order[query] * width;
  alone.y = floats(width, 1), alone.normalizer = floats(a.heads, 1);
  tuned->attend(lone, &alone);
  expect_close("one query's attention", alone.y, a.y + a.order[query] * width, width, 0);
  expect_close("one query's normalizer", alone.normalizer, a.normalizer + a.order[query] * a.heads, a.heads, 0);

  a.d_q = floats(count, 1), expected.d_q = floats(count, 1);
  a.d_keys = floats(cached, 1), expected.d_keys = copy(a.d_keys, cached);
  a.d_values = floats(cached, 1), expected.d_values = copy(a.d_values, cached);
  reference.attend_backward(pool, &expected);
  tuned->attend_backward(pool, &a);
  expect_close("d_q", a.d_q, expected.d_q, count, 1e-4 + rounding);
  expect_close("d_keys", a.d_keys, expected.d_keys, cached, 1e-4 + rounding);
  expect_close("d_values", a.d_values, expected.d_values, cached, 1e-4 + rounding);
}

static void test_set(const Kernels *set, int cases) {
  void (*tests[])(void) = {test_product, test_product, test_product, test_narrow,  test_outer,    test_embed,
                           test_norm,    test_rotate,  test_swiglu,  test_softmax, test_attention};
  tuned = set;
  for (seed = 0; seed < cases; seed++) {
    state = seed;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
      tests[i]();
      while (owned_count > 0) free(owned[--owned_count]);
    }
  }
  printf("%s\n", set->name);
}

// Takes the number of cases. Prints the name of each instruction set that it has tried, and every mismatch.
int main(int argc, char **argv) {
  const int cases = argc > 1 ? atoi(argv[1]) : 100;
  pool = pool_open(3), lone = pool_open(1);
  for (int i = 0; supported_kernels(i); i++) test_set(supported_kernels(i), cases);
#ifdef EMULATED
  test_set(&EMULATED, cases);
#endif
  pool_close(pool), pool_close(lone);
  return failures > 0;
}
