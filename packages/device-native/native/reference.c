// Each kernel as a plain loop in double precision: the oracle of the tuned ones. Its panels are one row high.
#include <math.h>
#include <string.h>

#include "kernels.h"

static float from_bits(uint32_t bits) {
  float x;
  memcpy(&x, &bits, 4);
  return x;
}

static double to_bfloat16(float x) {
  int exponent;
  double fraction = frexp(x, &exponent);
  return ldexp(rint(fraction * 256), exponent - 8);
}

static float weight_at(Matrix w, int row, int column) {
  const uint32_t *words = w.words + row * row_words(w);
  const int bits = bits_of(w.format), per_word = 32 / bits;
  const uint32_t field = words[column / per_word] >> (column % per_word * bits) & (0xffffffffu >> (32 - bits));
  if (w.format == F32) return from_bits(field);
  if (w.format == BF16) return from_bits(field << 16);
  if (w.format == F16) {
    int exponent = field >> 10 & 31, fraction = field & 1023;
    return (field >> 15 ? -1 : 1) * (exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24));
  }
  int level = field >> (bits - 1) ? (int)field - (1 << bits) : (int)field;
  return level * from_bits(words[value_words(w) + column / SCALE_BLOCK]);
}

static double rounded(float x, bool bfloat16) { return bfloat16 ? to_bfloat16(x) : x; }

static void product(Pool *pool, const Product *p) {
  const int width = width_of(p), depth = depth_of(p);
  for (int i = 0; i < p->rows; i++) {
    for (int j = 0; j < width; j++) {
      double sum = (p->addend ? p->addend[i * width + j] : 0) + (p->bias ? p->bias[j] : 0);
      for (int k = 0; k < depth; k++) {
        const float w = p->backward ? weight_at(p->w, k, j) : weight_at(p->w, j, k);
        sum += rounded(p->x[i * depth + k], p->bfloat16) * rounded(w, p->bfloat16);
      }
      for (int r = 0; r < p->rank; r++)
        sum += (double)p->narrow[i * p->rank + r] * p->factor[r * factor_row(width) + j];
      p->y[i * width + j] = sum;
    }
  }
  (void)pool;
}

static double dot(const float *a, const float *b, int size) {
  double sum = 0;
  for (int d = 0; d < size; d++) sum += (double)a[d] * b[d];
  return sum;
}

static void narrow(Pool *pool, const Narrow *a) {
  for (int i = 0; i < a->rows; i++) {
    for (int r = 0; r < a->rank; r++) {
      a->y[i * a->rank + r] = a->scale * dot(a->x + i * a->width, a->factor + r * factor_row(a->width), a->width);
    }
  }
  (void)pool;
}

static void outer(Pool *pool, const Outer *o) {
  for (int r = 0; r < o->rank; r++) {
    for (int j = 0; j < o->width; j++) {
      double sum = 0;
      for (int i = 0; i < o->rows; i++) sum += (double)o->narrow[i * o->rank + r] * o->wide[i * o->width + j];
      o->gradient[o->transposed ? j * o->rank + r : r * o->width + j] += sum;
    }
  }
  (void)pool;
}

static void embed(float *y, Matrix table, const int32_t *tokens, int rows) {
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < table.columns; j++) *y++ = weight_at(table, tokens[i], j);
  }
}

static void norm(Pool *pool, const Norm *a) {
  const int n = a->width;
  for (int at = 0; at < a->rows * n; at += n) {
    double squares = 0, products = 0;
    for (int i = 0; i < n; i++) {
      double x = a->x[at + i];
      squares += x * x;
      if (a->d_y) products += x * a->d_y[at + i] * a->weight[i];
    }
    const double r = 1 / sqrt(squares / n + a->epsilon);
    for (int i = 0; i < n; i++) {
      double x = a->x[at + i], weight = a->weight[i];
      double out = a->d_y ? r * (a->d_y[at + i] * weight - x * r * r * products / n) : weight * x * r;
      a->out[at + i] = out + (a->addend ? a->addend[at + i] : 0);
    }
  }
  (void)pool;
}

static void rotate(Pool *pool, const Rotation *a) {
  const int n = a->half;
  for (int head = 0; head < a->rows * a->heads; head++) {
    for (int i = 0; i < n; i++) {
      const int angle = head / a->heads * n + i, at = 2 * head * n + i;
      double cos = a->cos[angle], sin = a->backward ? -a->sin[angle] : a->sin[angle];
      double first = a->x[at], second = a->x[at + n];
      a->y[at] = first * cos - second * sin;
      a->y[at + n] = second * cos + first * sin;
    }
  }
  (void)pool;
}

static void swiglu(Pool *pool, const Swiglu *a) {
  for (int i = 0; i < a->rows * a->width; i++) {
    const double gate = a->gate[i], up = a->up[i], linear = a->gelu ? GELU_A : 1, cubic = a->gelu ? GELU_B : 0;
    const double sigmoid = 1 / (1 + exp(-gate * (linear + cubic * gate * gate)));
    if (a->d_y) {
      double d_y = a->d_y[i];
      a->d_gate[i] = d_y * up * sigmoid * (1 + gate * (1 - sigmoid) * (linear + 3 * cubic * gate * gate));
      a->d_up[i] = d_y * gate * sigmoid;
    }
    a->y[i] = gate * sigmoid * up;
  }
  (void)pool;
}

static void softmax(Pool *pool, const Softmax *a) {
  for (int row = 0; row < a->rows; row++) {
    float *x = a->logits + row * a->width;
    double sum = 0, entropy = 0;
    for (int i = 0; i < a->width; i++) sum += exp(x[i]);
    for (int i = 0; i < a->width; i++) entropy -= exp(x[i]) / sum * (x[i] - log(sum));
    a->normalizer[row] = log(sum);
    if (a->entropy) a->entropy[row] = entropy;
    for (int i = 0; i < a->width; i++) {
      double p = exp(x[i]) / sum;
      if (a->entropy) a->d_entropy[row * a->width + i] = -p * (log(p) + entropy);
      x[i] = p;
    }
  }
  (void)pool;
}

// e to a score. This is the only product of attention that is rounded here, since the exponent magnifies its error.
static double weight_of(const Attention *a, const float *q, const float *key) {
  const float factor = (float)M_LOG2E / sqrtf(a->size);
  double score = 0;
  for (int d = 0; d < a->size; d++) score += rounded(q[d] * factor, a->bfloat16) * rounded(key[d], a->bfloat16);
  return exp2(score);
}

// Where a head finds the key in the cache, or −1 if its query does not see that key.
static int key_at(const Attention *a, int query, int head, Key key) {
  if (query < key.from || query >= key.to || (key.horizon && a->depths[query] >= key.horizon)) return -1;
  return (key.slot * a->kv_heads + head / (a->heads / a->kv_heads)) * a->size;
}

static void attend(Pool *pool, const Attention *a) {
  const int size = a->size;
  for (int query = 0; query < a->rows; query++) {
    for (int head = 0; head < a->heads; head++) {
      const int own = a->order[query] * a->heads + head;
      double total = 0, sums[size];
      memset(sums, 0, sizeof sums);
      for (int i = 0; i < a->key_count; i++) {
        const int at = key_at(a, query, head, a->seen[i]);
        if (at < 0) continue;
        double weight = weight_of(a, a->q + own * size, a->keys + at);
        total += weight;
        for (int d = 0; d < size; d++) sums[d] += weight * a->values[at + d];
      }
      for (int d = 0; d < size; d++) a->y[own * size + d] = sums[d] / total;
      a->normalizer[own] = log2(total);
    }
  }
  (void)pool;
}

static void attend_backward(Pool *pool, const Attention *a) {
  const int size = a->size;
  memset(a->d_q, 0, sizeof(float) * a->rows * a->heads * size);
  for (int query = 0; query < a->rows; query++) {
    for (int head = 0; head < a->heads; head++) {
      const int own = a->order[query] * a->heads + head;
      const float *q = a->q + own * size, *d_y = a->d_y + own * size;
      for (int i = 0; i < a->key_count; i++) {
        const int at = key_at(a, query, head, a->seen[i]);
        if (at < 0) continue;
        double weight = weight_of(a, q, a->keys + at) / exp2(a->normalizer[own]);
        double d_score = weight * (dot(d_y, a->values + at, size) - dot(d_y, a->y + own * size, size)) / sqrt(size);
        for (int d = 0; d < size; d++) {
          a->d_q[own * size + d] += d_score * a->keys[at + d];
          a->d_keys[at + d] += d_score * q[d];
          a->d_values[at + d] += weight * d_y[d];
        }
      }
    }
  }
  (void)pool;
}

const Kernels reference = {"reference", 1,      product, narrow,  outer,  embed,
                           norm,        rotate, swiglu,  softmax, attend, attend_backward};
