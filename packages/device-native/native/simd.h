// All that differs between instruction sets: the width of a vector, the shape of a tile, and a few instructions. The
// rest is written with the compiler's vector types.
#pragma once
#include <stdint.h>
#include <string.h>

// A tile of results is ROWS × VECTORS registers.
#if defined(__AVX512F__) || defined(EMULATE_AVX512)
enum { ROWS = 8, VECTORS = 2 };
#define LANES 16
#define EACH_LANE(f, s) FOUR(f, s, 0), FOUR(f, s, 4), FOUR(f, s, 8), FOUR(f, s, 12)
#elif defined(__AVX2__)
enum { ROWS = 6, VECTORS = 2 };
#define LANES 8
#define EACH_LANE(f, s) FOUR(f, s, 0), FOUR(f, s, 4)
#else
enum { ROWS = 5, VECTORS = 4 };
#define LANES 4
#define EACH_LANE(f, s) FOUR(f, s, 0)
#endif
#define FOUR(f, s, i) f(s, i), f(s, i + 1), f(s, i + 2), f(s, i + 3)
enum { PANEL = VECTORS * LANES };

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));

#define SAME(x, lane) x
#define INDEX(x, lane) lane
INLINE vec splat(float x) { return (vec){EACH_LANE(SAME, x)}; }
INLINE ivec lane_indices(void) { return (ivec){EACH_LANE(INDEX, 0)}; }

// a b + c, rounded once.
INLINE vec fused(vec a, vec b, vec c) {
#if defined(EMULATE_AVX512)
  for (int i = 0; i < LANES; i++) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
  return c;
#elif defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#else
  return vfmaq_f32(c, a, b);
#endif
}

// Each lane of a and b holds two bfloat16 numbers. Adds the product of the high ones to c, and then that of the low.
INLINE vec dot_pairs(uvec a, uvec b, vec c) {
#ifdef __AVX512BF16__
  return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b);
#else
  return fused((vec)(a << 16), (vec)(b << 16), fused((vec)(a & 0xffff0000), (vec)(b & 0xffff0000), c));
#endif
}

INLINE vec load(const void *from) {
  vec x;
  memcpy(&x, from, sizeof x);
  return x;
}

INLINE void store(void *to, vec x) { memcpy(to, &x, sizeof x); }

// For the end of a row: at most `count` lanes are read or written, and the others read as zero.
INLINE vec load_some(const float *from, int count) {
  if (__builtin_expect(count >= LANES, 1)) return load(from);
#if defined(__AVX512F__)
  return _mm512_maskz_loadu_ps(count > 0 ? (1 << count) - 1 : 0, from);
#elif LANES == 8
  return _mm256_maskload_ps(from, (__m256i)(lane_indices() < count));
#else
  vec some = splat(0);
  UNROLL for (int i = 0; i < LANES; i++) some[i] = i < count ? from[i] : 0;
  return some;
#endif
}

INLINE void store_some(float *to, vec x, int count) {
  if (__builtin_expect(count >= LANES, 1)) {
    store(to, x);
    return;
  }
  UNROLL for (int i = 0; i < LANES; i++) {
    if (i < count) to[i] = x[i];
  }
}

INLINE vec choose(ivec mask, vec yes, vec no) { return (vec)((mask & (ivec)yes) | (~mask & (ivec)no)); }
INLINE vec larger(vec a, vec b) { return choose(a > b, a, b); }

INLINE float sum_lanes(vec x) {
  float sum = 0;
  for (int i = 0; i < LANES; i++) sum += x[i];
  return sum;
}

// Adding 1.5 · 2²³ leaves no bits for a fraction.
INLINE vec nearest(vec x) { return (x + 0x1.8p23f) - 0x1.8p23f; }

#define LOG2_E 1.44269504088896f

// 2^(x − shift) for a whole `shift`, which changes only the result's exponent. Results under 2⁻⁸⁰ are zero, since
// their products could be subnormal, and those are slow. The polynomial is within 1e-7 of 2^f for |f| ≤ ½.
INLINE vec exp2_shifted(vec x, vec shift) {
  vec whole = nearest(x), f = x - whole, exponent = whole - shift;
  vec y = fused(splat(1.5353362e-4f), f, splat(1.3398874e-3f));
  y = fused(y, f, splat(9.6184374e-3f));
  y = fused(y, f, splat(5.5503325e-2f));
  y = fused(y, f, splat(2.4022648e-1f));
  y = fused(y, f, splat(6.9314720e-1f));
  y = fused(y, f, splat(1));
  uvec power = (uvec)(exponent + (0x1.8p23f + 127)) << 23;
  return y * (vec)(power & ~(uvec)(exponent < -80));
}

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

// Rounds to bfloat16, to the nearest and to even, and puts a lane of each in every word.
INLINE vec pair(vec low, vec high) {
#ifdef __AVX512BF16__
  const ivec places = lane_indices() * 0x10001 + (LANES << 16);
  return (vec)_mm512_permutexvar_epi16((__m512i)places, (__m512i)_mm512_cvtne2ps_pbh(high, low));
#else
  uvec a = (uvec)low, b = (uvec)high;
  return (vec)((a + 0x7fff + (a >> 16 & 1)) >> 16 | ((b + 0x7fff + (b >> 16 & 1)) & 0xffff0000));
#endif
}

// The same for neighbours, so the numbers of a and then of b keep their order.
#define EVEN(odd, lane) 2 * (lane) + odd
INLINE vec pair_neighbours(vec a, vec b) {
#ifdef __AVX512BF16__
  return (vec)_mm512_cvtne2ps_pbh(b, a);
#else
  return pair(SHUFFLE(a, b, EACH_LANE(EVEN, 0)), SHUFFLE(a, b, EACH_LANE(EVEN, 1)));
#endif
}

#define UPPER(s, lane) ((lane) & (s) ? LANES + (lane) - (s) : (lane))
#define LOWER(s, lane) ((lane) & (s) ? LANES + (lane) : (lane) + (s))
// In every square of side 2s, swaps the two squares of side s that lie off its diagonal.
#define SWAP_SQUARES(x, s)                         \
  UNROLL for (int i = 0; i < LANES; i++) {         \
    if (i & s) continue;                           \
    vec a = x[i], b = x[i + s];                    \
    x[i] = SHUFFLE(a, b, EACH_LANE(UPPER, s));     \
    x[i + s] = SHUFFLE(a, b, EACH_LANE(LOWER, s)); \
  }

INLINE void transpose(vec x[LANES]) {
  SWAP_SQUARES(x, 1)
  SWAP_SQUARES(x, 2)
#if LANES > 4
  SWAP_SQUARES(x, 4)
#endif
#if LANES > 8
  SWAP_SQUARES(x, 8)
#endif
}
