#include <math.h>

#include "check.h"

static void nulls_and_wrong_handles(bench on) {
  kiln_device* device = on.device;
  REJECTS("kiln_open: name is NULL", kiln_open(NULL, KILN_F64, &device));
  CHECK(device == NULL);
  REJECTS("the place for the result is NULL", kiln_open("auto", KILN_F64, NULL));
  REJECTS("dtype is 5, but must be from 0 to 4", kiln_open("auto", 5, &device));
  FAILS(KILN_UNAVAILABLE, "no backend 'absent'", kiln_open("absent", KILN_F64, &device));
  REJECTS("null context", kiln_adopt("opencl", NULL, NULL, &device));
  REJECTS("info is NULL", kiln_describe_device(on.device, NULL));
  REJECTS("struct_size of 0", kiln_describe_device(on.device, &(kiln_device_info){0}));

  int64_t other[8] = {0};
  REJECTS("launch is NULL", kiln_run(on.stream, NULL));
  REJECTS("a kiln_device was given as stream", kiln_synchronize((void*)on.device));
  REJECTS("stream is not a handle that kiln made", kiln_synchronize((void*)other));
  REJECTS("not a handle", kiln_release(other));
  OK(kiln_release(NULL));

  kiln_module* module = NULL;
  REJECTS("source is NULL", kiln_compile(on.device, NULL, &module));
  REJECTS("code is NULL", kiln_load(on.device, NULL, 4, &module));
}

static kiln_status try_plan(bench on, kiln_operator a, kiln_plan_options options) {
  kiln_plan* plan = NULL;
  options.struct_size = sizeof options;
  return kiln_plan_matmul(on.device, MATMUL(KILN_F64, 1, &a), 1, 0, &options, &plan);
}

static void wrong_problems(bench on) {
  static const double values[4096] = {1, 2, NAN};
  const uint32_t size = sizeof(kiln_operator);
  const kiln_operator a = {size, KILN_F64, values, 1, 2, 2};
  const kiln_plan_options plain = {0};
  kiln_plan* plan = NULL;
  REJECTS("matmul is NULL", kiln_plan_matmul(on.device, NULL, 1, 0, NULL, &plan));
  REJECTS("a is NULL", kiln_plan_matmul(on.device, MATMUL(KILN_F64, 1, NULL), 1, 0, NULL, &plan));
  REJECTS("1 to 8 operators",
          kiln_plan_matmul(on.device, MATMUL(KILN_F64, 0, &a), 1, 0, NULL, &plan));
  REJECTS("the limit is 8",
          kiln_plan_matmul(on.device, MATMUL(KILN_F64, 9, &a), 1, 0, NULL, &plan));
  REJECTS("not f16", kiln_plan_matmul(on.device, MATMUL(KILN_F16, 1, &a), 1, 0, NULL, &plan));
  REJECTS("alpha is nan",
          kiln_plan_matmul(on.device, MATMUL(KILN_F64, 1, &a), NAN, 0, NULL, &plan));
  REJECTS("a[0] has a struct_size of 0", try_plan(on, (kiln_operator){0}, plain));
  REJECTS("a[0]: its values are i32", try_plan(on, (kiln_operator){size, KILN_I32}, plain));
  REJECTS("values is NULL", try_plan(on, (kiln_operator){size, 0, NULL, 1, 1, 1, 1}, plain));
  REJECTS("is -1 x 2", try_plan(on, (kiln_operator){size, 0, values, -1, 2, 2, 1}, plain));
  REJECTS("below the 2 rows", try_plan(on, (kiln_operator){size, 0, values, 2, 1, 1, 1}, plain));
  REJECTS("entry (0, 1)", try_plan(on, (kiln_operator){size, 0, values, 2, 2, 2, 1}, plain));
  REJECTS("column_major is 2", try_plan(on, (kiln_operator){size, 0, values, 1, 1, 1, 2}, plain));
  REJECTS("tune is 4", try_plan(on, a, (kiln_plan_options){.tune = 4}));
  REJECTS("power of two", try_plan(on, a, (kiln_plan_options){.alignment = 24}));
  FAILS(KILN_UNSUPPORTED, "at most 1280 rows",
        try_plan(on, (kiln_operator){size, 0, values + 3, 4000, 1, 1},
                 (kiln_plan_options){.variant = "stream-c"}));

  REJECTS("reduce is NULL", kiln_plan_reduce(on.device, NULL, NULL, &plan));
  const kiln_reduce reduce = {sizeof reduce, .op = 7};
  REJECTS("op is 7", kiln_plan_reduce(on.device, &reduce, NULL, &plan));
  const kiln_cholesky cholesky = {sizeof cholesky, .order = 2, .step = -1};
  REJECTS("step is -1", kiln_plan_cholesky(on.device, &cholesky, NULL, &plan));
}

/* Binds with one field of C changed. */
#define REJECTS_C(part, field, value)                              \
  do {                                                             \
    kiln_matrix wrong = c;                                         \
    wrong.field = (value);                                         \
    REJECTS(part, kiln_bind_matmul(plan, 1, &b, &wrong, &launch)); \
  } while (0)

static void wrong_operands(bench on) {
  kiln_plan* plan = plan_one_two(on.device);
  const kiln_matrix b = matrix_of(on, 2, 3, NULL);
  const kiln_matrix c = matrix_of(on, 1, 3, (double[]){7, 8, 9});
  kiln_launch* launch = NULL;
  REJECTS("b is NULL", kiln_bind_matmul(plan, 1, NULL, &c, &launch));
  REJECTS("c is NULL", kiln_bind_matmul(plan, 1, &b, NULL, &launch));
  REJECTS("takes B and then C", kiln_bind_matmul(plan, 0, &b, &c, &launch));
  REJECTS("bind it with kiln_bind_matmul", kiln_bind_reduce(plan, &b, NULL, NULL, &c, &launch));
  REJECTS_C("struct_size of 4000000000", struct_size, 4000000000U);
  REJECTS_C("C is f32, but must be f64", dtype, KILN_F32);
  REJECTS_C("c: its memory is NULL", memory, NULL);
  REJECTS_C("not its owner's", memory, b.memory);
  REJECTS_C("multiple of 8 bytes", offset, 4);
  REJECTS_C("but its memory has 128", offset, SIZE_MAX);
  REJECTS_C("but its buffer has 128", rows, 2);
  REJECTS_C("cannot be 1 x -3", columns, -3);
  REJECTS_C("B is 2 x 3, but must be 2 x 2", columns, 2);
  REJECTS_C("leading dimension 0 is below", ld, 0);
  REJECTS_C("a batch of 2", count, 2);
  REJECTS_C("a kiln_plan was given as owner", owner, (void*)plan);
  kiln_matrix row_of_b = b;
  row_of_b.rows = 1;
  REJECTS("B overlaps C", kiln_bind_matmul(plan, 1, &b, &row_of_b, &launch));

  const double two[] = {1, 2};
  REJECTS("has 16 bytes, but must have 24", kiln_upload(on.stream, &c, two, sizeof two));
  REJECTS("the host array is NULL", kiln_download(on.stream, NULL, 24, &c));
  CHECK(holds(on, &c, (double[]){7, 8, 9}, 3));
  release_all((void*[]){plan, b.owner, c.owner}, 3);
}

static void wrong_allocations(bench on) {
  const kiln_matrix earlier = matrix_of(on, 1, 1, NULL);
  kiln_matrix huge = {sizeof huge, .memory = earlier.memory, .rows = INT64_MAX,
                      .columns = INT64_MAX, .owner = earlier.owner};
  REJECTS("exceed the address space", kiln_allocate(on.device, &huge));
  CHECK(huge.memory == NULL && huge.owner == NULL && huge.ld == 0);
  kiln_matrix copy = earlier;
  REJECTS("device is NULL", kiln_allocate(NULL, &copy));
  CHECK(copy.memory == NULL && copy.owner == NULL);
  OK(kiln_release(earlier.owner));
  kiln_matrix batch = {sizeof batch, .rows = 2, .columns = 2, .count = 2, .stride = 3};
  REJECTS("with a stride of 3", kiln_allocate(on.device, &batch));
}

void test_bad_input(bench on) {
  nulls_and_wrong_handles(on);
  wrong_problems(on);
  wrong_operands(on);
  wrong_allocations(on);
}
