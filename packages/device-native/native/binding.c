// The kernels as JavaScript functions. Their arguments are typed arrays, so every length and index is checked here, and
// a call that does not fit throws before anything is read or written. src/kernels.ts has the signatures.
#define NAPI_VERSION 8
#include <node_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels.h"

// With these, no count or index of a kernel overflows.
#define MAX_LENGTH (1 << 24)
#define MAX_FLOATS INT32_MAX
#define MAX_THREADS 1024
// A packed matrix starts with its format, rows, columns and panel, in one cache line.
#define HEADER_WORDS 16
#define MAX_ARGUMENTS 20

typedef struct {
  const Kernels *kernels;
  Pool *pool;  // NULL once closed.
} Device;

// Arguments are taken in order. After the first that is wrong, `failed` is set and an error is pending.
typedef struct {
  napi_env env;
  napi_value values[MAX_ARGUMENTS];
  int next;
  bool failed;
  Device *device;
} Call;

static void check(Call *c, bool holds, const char *problem) {
  if (holds || c->failed) return;
  char message[120];
  snprintf(message, sizeof message, "Argument %d of a kernel %s.", c->next, problem);
  napi_throw_range_error(c->env, NULL, message);
  c->failed = true;
}

static Call begin(napi_env env, napi_callback_info info) {
  Call c = {.env = env};
  size_t count = MAX_ARGUMENTS;
  napi_get_cb_info(env, info, &count, c.values, NULL, (void **)&c.device);
  c.failed = c.device && !c.device->pool;
  if (c.failed) napi_throw_error(env, NULL, "The native device has been closed.");
  return c;
}

static napi_value finish(Call *c) {
  if (!c->failed && pool_failed(c->device->pool)) napi_throw_error(c->env, NULL, "A kernel ran out of memory.");
  return NULL;
}

#define RUN(c, kernel, arguments) ((c).failed ? (void)0 : (c).device->kernels->kernel((c).device->pool, arguments))

static bool is_absent(Call *c) {
  napi_valuetype type = napi_undefined;
  napi_typeof(c->env, c->values[c->next], &type);
  return type == napi_undefined;
}

static double number(Call *c) {
  double x = 0;
  check(c, napi_get_value_double(c->env, c->values[c->next++], &x) == napi_ok, "is not a number");
  return x;
}

static int between(Call *c, int low, int high) {
  double x = number(c);
  bool fits = x >= low && x <= high && x == (int)x;
  check(c, fits, "is out of range");
  return fits ? x : low;
}

static int length(Call *c) { return between(c, 1, MAX_LENGTH); }

static bool flag(Call *c) {
  bool x = false;
  check(c, napi_get_value_bool(c->env, c->values[c->next++], &x) == napi_ok, "is not a boolean");
  return x;
}

static void *any_array(Call *c, napi_typedarray_type wanted, size_t *count) {
  napi_typedarray_type type;
  void *data = NULL;
  bool is_array = napi_get_typedarray_info(c->env, c->values[c->next++], &type, count, &data, NULL, NULL) == napi_ok;
  check(c, is_array && type == wanted, "is not the right kind of array");
  if (c->failed) *count = 0;
  return data;
}

static void *array(Call *c, napi_typedarray_type type, double expected) {
  size_t count;
  void *data = any_array(c, type, &count);
  check(c, count == expected && (type != napi_float32_array || count <= MAX_FLOATS), "has the wrong length");
  return data;
}

static float *floats(Call *c, double rows, double columns) { return array(c, napi_float32_array, rows * columns); }

static float *optional_floats(Call *c, double rows, double columns) {
  if (!is_absent(c)) return floats(c, rows, columns);
  c->next++;
  return NULL;
}

static const int32_t *indices(Call *c, int count, int limit) {
  const int32_t *values = array(c, napi_int32_array, count);
  for (int i = 0; !c->failed && i < count; i++)
    check(c, values[i] >= 0 && values[i] < limit, "has an index out of range");
  return values;
}

static Matrix matrix_shape(Call *c) {
  Matrix w = {.format = between(c, 0, FORMATS - 1)};
  w.rows = length(c);
  w.columns = length(c);
  return w;
}

static size_t words_of(Call *c, Matrix w) { return HEADER_WORDS + packed_words(w, c->device->kernels->panel); }

static Matrix matrix(Call *c) {
  size_t count;
  const uint32_t *words = any_array(c, napi_float32_array, &count);
  bool sound = count >= HEADER_WORDS && words[0] < FORMATS && words[1] - 1 < MAX_LENGTH && words[2] - 1 < MAX_LENGTH;
  Matrix w = sound ? (Matrix){words[0], words[1], words[2], words + HEADER_WORDS} : (Matrix){F32, 1, 1, NULL};
  sound = sound && (int)words[3] == c->device->kernels->panel && count == words_of(c, w);
  check(c, sound, "is not a packed matrix");
  return w;
}

static napi_value to_number(napi_env env, double x) {
  napi_value value = NULL;
  napi_create_double(env, x, &value);
  return value;
}

#define FUNCTION(name) static napi_value call_##name(napi_env env, napi_callback_info info)

FUNCTION(packedLength) {
  Call c = begin(env, info);
  Matrix w = matrix_shape(&c);
  return to_number(env, words_of(&c, w));
}

FUNCTION(pack) {
  Call c = begin(env, info);
  Matrix w = matrix_shape(&c);
  const uint8_t *values = array(&c, napi_uint8_array, (double)w.rows * row_bytes(w));
  const float *scales = optional_floats(&c, w.rows, scale_words(w));
  check(&c, (scales != NULL) == has_scales(w.format), "is needed for integers, and only for them");
  uint32_t *words = array(&c, napi_float32_array, words_of(&c, w));
  if (c.failed) return NULL;
  const uint32_t header[HEADER_WORDS] = {w.format, w.rows, w.columns, c.device->kernels->panel};
  memcpy(words, header, sizeof header);
  pack(words + HEADER_WORDS, c.device->kernels->panel, w, values, scales);
  return NULL;
}

FUNCTION(embed) {
  Call c = begin(env, info);
  const int rows = length(&c);
  const Matrix table = matrix(&c);
  const int32_t *tokens = indices(&c, rows, table.rows);
  float *y = floats(&c, rows, table.columns);
  if (!c.failed) c.device->kernels->embed(y, table, tokens, rows);
  return NULL;
}

FUNCTION(product) {
  Call c = begin(env, info);
  Product p = {.rows = length(&c)};
  p.backward = flag(&c);
  p.bfloat16 = flag(&c);
  p.w = matrix(&c);
  p.x = floats(&c, p.rows, depth_of(&p));
  p.y = floats(&c, p.rows, width_of(&p));
  p.addend = optional_floats(&c, p.rows, width_of(&p));
  p.bias = optional_floats(&c, 1, width_of(&p));
  if (!is_absent(&c)) {
    p.rank = length(&c);
    p.narrow = floats(&c, p.rows, p.rank);
    p.factor = floats(&c, p.rank, factor_row(width_of(&p)));
  }
  RUN(c, product, &p);
  return finish(&c);
}

FUNCTION(narrow) {
  Call c = begin(env, info);
  Narrow a = {.rows = length(&c)};
  a.rank = length(&c);
  a.width = length(&c);
  a.scale = number(&c);
  a.x = floats(&c, a.rows, a.width);
  a.factor = floats(&c, a.rank, factor_row(a.width));
  a.y = floats(&c, a.rows, a.rank);
  RUN(c, narrow, &a);
  return finish(&c);
}

FUNCTION(outer) {
  Call c = begin(env, info);
  Outer o = {.rows = length(&c)};
  o.rank = length(&c);
  o.width = length(&c);
  o.transposed = flag(&c);
  o.narrow = floats(&c, o.rows, o.rank);
  o.wide = floats(&c, o.rows, o.width);
  o.gradient = floats(&c, o.rank, o.width);
  RUN(c, outer, &o);
  return finish(&c);
}

FUNCTION(norm) {
  Call c = begin(env, info);
  Norm a = {.rows = length(&c)};
  a.width = length(&c);
  a.epsilon = number(&c);
  a.weight = floats(&c, 1, a.width);
  a.x = floats(&c, a.rows, a.width);
  a.out = floats(&c, a.rows, a.width);
  a.d_y = optional_floats(&c, a.rows, a.width);
  a.addend = optional_floats(&c, a.rows, a.width);
  RUN(c, norm, &a);
  return finish(&c);
}

FUNCTION(rotate) {
  Call c = begin(env, info);
  Rotation a = {.rows = length(&c)};
  a.heads = length(&c);
  a.half = length(&c);
  a.backward = flag(&c);
  a.cos = floats(&c, a.rows, a.half);
  a.sin = floats(&c, a.rows, a.half);
  a.x = floats(&c, a.rows, 2.0 * a.heads * a.half);
  a.y = floats(&c, a.rows, 2.0 * a.heads * a.half);
  RUN(c, rotate, &a);
  return finish(&c);
}

FUNCTION(swiglu) {
  Call c = begin(env, info);
  Swiglu a = {.rows = length(&c)};
  a.width = length(&c);
  a.gelu = flag(&c);
  a.gate = floats(&c, a.rows, a.width);
  a.up = floats(&c, a.rows, a.width);
  a.y = floats(&c, a.rows, a.width);
  a.d_y = optional_floats(&c, a.rows, a.width);
  if (a.d_y) a.d_gate = floats(&c, a.rows, a.width);
  if (a.d_y) a.d_up = floats(&c, a.rows, a.width);
  RUN(c, swiglu, &a);
  return finish(&c);
}

FUNCTION(softmax) {
  Call c = begin(env, info);
  Softmax a = {.rows = length(&c)};
  a.width = length(&c);
  a.logits = floats(&c, a.rows, a.width);
  a.normalizer = floats(&c, a.rows, 1);
  a.entropy = optional_floats(&c, a.rows, 1);
  if (a.entropy) a.d_entropy = floats(&c, a.rows, a.width);
  RUN(c, softmax, &a);
  return finish(&c);
}

FUNCTION(attend) {
  Call c = begin(env, info);
  Attention a = {.rows = length(&c)};
  a.heads = length(&c);
  a.kv_heads = length(&c);
  check(&c, a.heads % a.kv_heads == 0, "does not divide the number of heads");
  a.size = between(&c, 1, 4096);
  const int slots = length(&c);
  a.bfloat16 = flag(&c);
  const double width = (double)a.heads * a.size, kv_width = (double)a.kv_heads * a.size;
  a.order = indices(&c, a.rows, a.rows);
  a.depths = indices(&c, a.rows, MAX_LENGTH);
  size_t count;
  a.seen = any_array(&c, napi_int32_array, &count);
  check(&c, count > 0 && count % 4 == 0 && count / 4 <= MAX_LENGTH, "has the wrong length");
  a.key_count = count / 4;
  for (int i = 0; !c.failed && i < a.key_count; i++) {
    const Key key = a.seen[i];
    bool fits = key.slot >= 0 && key.slot < slots && key.from >= 0 && key.from < key.to && key.to <= a.rows;
    check(&c, fits && key.horizon >= 0 && key.horizon <= MAX_LENGTH, "has an index out of range");
  }
  a.q = floats(&c, a.rows, width);
  a.keys = floats(&c, slots, kv_width);
  a.values = floats(&c, slots, kv_width);
  a.y = floats(&c, a.rows, width);
  a.normalizer = floats(&c, a.rows, a.heads);
  a.d_y = optional_floats(&c, a.rows, width);
  if (!a.d_y) {
    RUN(c, attend, &a);
    return finish(&c);
  }
  a.d_q = floats(&c, a.rows, width);
  a.d_keys = floats(&c, slots, kv_width);
  a.d_values = floats(&c, slots, kv_width);
  RUN(c, attend_backward, &a);
  return finish(&c);
}

// A large block is mapped on its own, so that it takes memory only where it is written, and gives it all back when it
// is freed. From malloc it would do neither.
#define MAPPED_BYTES (1 << 20)

static void free_block(napi_env env, void *data, void *size) {
  if ((size_t)size >= MAPPED_BYTES) munmap(data, (size_t)size);
  if ((size_t)size < MAPPED_BYTES) free(data);
  (void)env;
}

FUNCTION(allocate) {
  Call c = begin(env, info);
  const double floats = number(&c);
  check(&c, floats >= 0 && floats <= UINT32_MAX, "is out of range");
  const bool sparse = flag(&c);
  if (c.failed) return NULL;
  const size_t size = 4 * (size_t)floats;
  void *data = NULL;
  if (size >= MAPPED_BYTES) {
    data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef MADV_HUGEPAGE
    // Faulting in small pages takes about as long as filling them with results.
    if (data != MAP_FAILED && !sparse) madvise(data, size, MADV_HUGEPAGE);
#endif
  } else if (posix_memalign(&data, 64, size + 1) == 0) {
    memset(data, 0, size);
  }
  (void)sparse;
  napi_value buffer = NULL;
  if (!data || data == MAP_FAILED) napi_throw_error(env, NULL, "The native device ran out of memory.");
  if (data && data != MAP_FAILED) napi_create_external_arraybuffer(env, data, size, free_block, (void *)size, &buffer);
  return buffer;
}

FUNCTION(release) {
  Call c = begin(env, info);
  if (!c.failed) napi_detach_arraybuffer(env, c.values[0]);
  return NULL;
}

static void close_pool(Device *device) {
  if (device->pool) pool_close(device->pool);
  device->pool = NULL;
}

FUNCTION(close) {
  Device *device;
  napi_get_cb_info(env, info, NULL, NULL, NULL, (void **)&device);
  close_pool(device);
  return NULL;
}

// The functions may outlive `close`, so what they point to lasts as long as their thread.
static void free_device(void *device) {
  close_pool(device);
  free(device);
}

#define METHOD(name, data) \
  { #name, NULL, call_##name, NULL, NULL, NULL, napi_enumerable, data }

FUNCTION(open) {
  Call c = begin(env, info);
  const Kernels *kernels = supported_kernels(between(&c, 0, MAX_LENGTH));
  check(&c, kernels, "is out of range");
  const int threads = between(&c, 1, MAX_THREADS);
  Device *d = c.failed ? NULL : malloc(sizeof(Device));
  if (!d) return NULL;
  *d = (Device){kernels, pool_open(threads)};
  napi_add_env_cleanup_hook(env, free_device, d);
  const napi_property_descriptor methods[] = {
      METHOD(packedLength, d), METHOD(pack, d),     METHOD(embed, d),   METHOD(product, d), METHOD(narrow, d),
      METHOD(outer, d),        METHOD(norm, d),     METHOD(rotate, d),  METHOD(swiglu, d),  METHOD(softmax, d),
      METHOD(attend, d),       METHOD(allocate, d), METHOD(release, d), METHOD(close, d),
  };
  napi_value object;
  napi_create_object(env, &object);
  napi_define_properties(env, object, sizeof methods / sizeof *methods, methods);
  return object;
}

NAPI_MODULE_INIT() {
  napi_value names, name;
  napi_create_array(env, &names);
  for (int i = 0; supported_kernels(i); i++) {
    napi_create_string_utf8(env, supported_kernels(i)->name, NAPI_AUTO_LENGTH, &name);
    napi_set_element(env, names, i, name);
  }
  const napi_property_descriptor properties[] = {
      METHOD(open, NULL),
      {"instructionSets", NULL, NULL, NULL, NULL, names, napi_enumerable, NULL},
  };
  napi_define_properties(env, exports, 2, properties);
  return exports;
}
