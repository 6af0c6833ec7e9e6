// What is the same for every instruction set: packing, and the choice among them.
#include "kernels.h"

#include <string.h>

static void interleave(uint32_t *lane, int panel, const uint8_t *row, size_t bytes) {
  for (size_t i = 0; i < bytes / 4; i++) memcpy(lane + i * panel, row + 4 * i, 4);
  if (bytes % 4) memcpy(lane + bytes / 4 * panel, row + bytes / 4 * 4, bytes % 4);
}

void pack(uint32_t *words, int panel, Matrix w, const uint8_t *values, const float *scales) {
  for (int row = 0; row < w.rows; row++) {
    uint32_t *lane = words + (row - row % panel) * row_words(w) + row % panel;
    if (row % panel == 0) memset(lane, 0, 4 * panel * row_words(w));
    interleave(lane, panel, values + row * row_bytes(w), row_bytes(w));
    if (!has_scales(w.format)) continue;
    const float *own = scales + (size_t)row * scale_words(w);
    interleave(lane + (size_t)value_words(w) * panel, panel, (const uint8_t *)own, 4 * scale_words(w));
  }
}

extern const Kernels avx512bf16, avx512, avx2, neon;

const Kernels *supported_kernels(int index) {
  const Kernels *sets[3];
  int count = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bf16")) sets[count++] = &avx512bf16;
  if (__builtin_cpu_supports("avx512f")) sets[count++] = &avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets[count++] = &avx2;
#else
  sets[count++] = &neon;
#endif
  return index < count ? sets[index] : NULL;
}
