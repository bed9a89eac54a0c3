/* A user's program, which calls every function of the C API. Status 77 says that OpenCL has no
 * device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == KILN_OK)
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static void check(int holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "client.c:%d: %s fails; the last error was: %s\n", line, what, kiln_last_error());
  exit(1);
}

static kiln_device* device;
static kiln_stream* stream;

static kiln_matrix uploaded(kiln_matrix matrix, const void* values, size_t bytes) {
  matrix.struct_size = sizeof matrix;
  OK(kiln_allocate(device, &matrix));
  OK(kiln_upload(stream, &matrix, values, bytes));
  return matrix;
}

static int holds(const kiln_matrix* matrix, const void* expected, size_t bytes) {
  unsigned char found[64];
  OK(kiln_download(stream, found, bytes, matrix));
  return memcmp(found, expected, bytes) == 0;
}

static void run_and_release(kiln_launch* launch) {
  OK(kiln_run(stream, launch));
  OK(kiln_synchronize(stream));
  OK(kiln_release(launch));
}

static void release_all(void* const* handles, size_t count) {
  for (size_t i = 0; i < count; ++i) OK(kiln_release(handles[i]));
}
#define RELEASE(...) release_all((void*[]){__VA_ARGS__}, COUNT(((void*[]){__VA_ARGS__})))

static void matmul(void) {
  const double by_column[] = {1, 0, 0, -3, 2, 0.5};
  const float by_row[] = {4, 99, -1, 99};
  const kiln_operator a[] = {
      {sizeof a[0], KILN_F64, by_column, .rows = 2, .columns = 3, .ld = 2, .column_major = 1},
      {sizeof a[1], KILN_F32, by_row, .rows = 2, .columns = 1, .ld = 2}};
  const kiln_matmul product = {sizeof product, KILN_F32, .terms = 2, .a = a, .columns = 64};
  const kiln_plan_options options = {sizeof options, KILN_TUNE_MODEL, .alignment = 128,
                                     .variant = "stream-c"};
  kiln_plan* plan = NULL;
  OK(kiln_plan_matmul(device, &product, 2, 0.5, &options, &plan));
  kiln_plan_info info = {sizeof info};
  OK(kiln_describe_plan(plan, &info));
  CHECK(info.origin == KILN_ORIGIN_PINNED && strstr(info.variant, "stream-c") == info.variant);
  CHECK(strstr(info.explanation, info.variant) != NULL);

  const float b1[] = {1, 2, 3, 4, 5, 6}, b2[] = {1, -1}, old_c[] = {10, 20, 30, 40};
  const kiln_matrix b[] = {
      uploaded((kiln_matrix){.dtype = KILN_F32, .rows = 3, .columns = 2}, b1, sizeof b1),
      uploaded((kiln_matrix){.dtype = KILN_F32, .rows = 1, .columns = 2, .ld = 3}, b2, sizeof b2)};
  const kiln_matrix c =
      uploaded((kiln_matrix){.dtype = KILN_F32, .rows = 2, .columns = 2}, old_c, sizeof old_c);
  kiln_launch* launch = NULL;
  CHECK(kiln_bind_matmul(plan, 1, b, &c, &launch) == KILN_INVALID_ARGUMENT && launch == NULL);
  OK(kiln_bind_matmul(plan, 2, b, &c, &launch));
  run_and_release(launch);
  CHECK(holds(&c, (float[]){35, 30, 0, 4}, sizeof old_c));
  RELEASE(plan, b[0].owner, b[1].owner, c.owner);
}

/* Of the f16 rows x = (1, -4, 2) and y = (-1, -1, -1). */
static void reduce(kiln_reduction op, float expected) {
  const uint16_t x_bits[] = {0x3c00, 0xc400, 0x4000}, y_bits[] = {0xbc00, 0xbc00, 0xbc00};
  const kiln_matrix row = {.dtype = KILN_F16, .rows = 1, .columns = 3};
  const kiln_matrix x = uploaded(row, x_bits, sizeof x_bits);
  const kiln_matrix y = uploaded(row, y_bits, sizeof y_bits);
  const kiln_matrix result = uploaded((kiln_matrix){.dtype = KILN_F32, .rows = 1, .columns = 1},
                                      (float[]){0}, sizeof(float));
  const kiln_reduce problem = {sizeof problem, KILN_F16, op, .all = 1, .rows = 1, .columns = 3};
  const double tolerances[] = {1.5, 0.5};
  const int is_norm = op == KILN_REDUCE_ERROR_NORM;
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;
  OK(kiln_plan_reduce(device, &problem, NULL, &plan));
  OK(kiln_bind_reduce(plan, &x, is_norm || op == KILN_REDUCE_DOT ? &y : NULL,
                      is_norm ? tolerances : NULL, &result, &launch));
  run_and_release(launch);
  CHECK(holds(&result, &expected, sizeof expected));
  RELEASE(plan, x.owner, y.owner, result.owner);
}

static void run_step(kiln_cholesky_step step, const kiln_matrix* a, const kiln_matrix* l,
                     const kiln_matrix* x, const kiln_matrix* status) {
  const kiln_cholesky problem = {sizeof problem,        KILN_F64,   .order = 2,       .step = step,
                                 .right_hand_sides = 1, .batch = 2, .min_pivot = 0.25};
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;
  OK(kiln_plan_cholesky(device, &problem, NULL, &plan));
  OK(kiln_bind_cholesky(plan, a, l, x, x, status, &launch));
  run_and_release(launch);
  RELEASE(plan);
}

static void cholesky(void) {
  const double matrices[] = {4, 0, 2, 5, 1, 0, 2, 0}, sides[] = {8, 12, 16, 24};
  const kiln_matrix a =
      uploaded((kiln_matrix){.dtype = KILN_F64, .rows = 2, .columns = 2, .count = 2, .stride = 6},
               matrices, sizeof matrices);
  const kiln_matrix x = uploaded(
      (kiln_matrix){.dtype = KILN_F64, .rows = 2, .columns = 1, .count = 2}, sides, sizeof sides);
  const kiln_matrix status = uploaded((kiln_matrix){.dtype = KILN_I32, .rows = 1, .columns = 2},
                                      (int32_t[]){9, 9}, 2 * sizeof(int32_t));
  run_step(KILN_CHOLESKY_FACTOR, &a, &a, NULL, &status);
  CHECK(holds(&a, (double[]){2, 0, 1, 2, 1, 0, 2, 0.5}, sizeof matrices));
  CHECK(holds(&status, (int32_t[]){0, 0}, 2 * sizeof(int32_t)));

  kiln_matrix first = a;
  first.stride = KILN_BROADCAST;
  run_step(KILN_CHOLESKY_SOLVE_LOWER, NULL, &first, &x, NULL);
  CHECK(holds(&x, (double[]){4, 4, 8, 8}, sizeof sides));
  run_step(KILN_CHOLESKY_SOLVE_UPPER, NULL, &first, &x, NULL);
  CHECK(holds(&x, (double[]){1, 2, 2, 4}, sizeof sides));
  RELEASE(a.owner, x.owner, status.owner);
}

static void operations(void) {
  CHECK(kiln_open("absent", KILN_F64, &device) == KILN_UNAVAILABLE && device == NULL);
  CHECK(strstr(kiln_last_error(), "absent") != NULL);
  OK(kiln_open("example:0", KILN_F64, &device));
  kiln_device_info info = {sizeof info};
  OK(kiln_describe_device(device, &info));
  CHECK(info.index == 0 && !strcmp(info.backend, "example") && !strcmp(info.architecture, "host"));
  CHECK(!strcmp(info.name, "one core of the host"));
  OK(kiln_create_stream(device, &stream));

  matmul();
  reduce(KILN_REDUCE_MIN, -4);
  reduce(KILN_REDUCE_MAX, 2);
  reduce(KILN_REDUCE_MAX_ABS, 4);
  reduce(KILN_REDUCE_SUM, -1);
  reduce(KILN_REDUCE_SUM_SQUARES, 21);
  reduce(KILN_REDUCE_DOT, 1);
  reduce(KILN_REDUCE_ERROR_NORM, 5.25F);
  cholesky();
  RELEASE(device, stream);
}

static const char* source =
    "kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }";

static kiln_module* load_own_binary(cl_context context) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS);
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  unsigned char* binary = malloc(size);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void*)&binary, NULL);
  kiln_module* module = NULL;
  OK(kiln_load(device, binary, size, &module));
  free(binary);
  clReleaseProgram(program);
  return module;
}

static void scale(kiln_module* module, const kiln_matrix* x, float factor) {
  const kiln_launch_config config = {sizeof config, .grid = {2, 1, 1}, .block = {2, 1, 1}};
  const kiln_argument arguments[] = {{sizeof arguments[0], .matrix = x},
                                     {sizeof arguments[1], sizeof factor, .value = &factor}};
  kiln_launch* launch = NULL;
  OK(kiln_bind_kernel(module, "scale", &config, COUNT(arguments), arguments, &launch));
  run_and_release(launch);
  RELEASE(module);
}

static void own_kernels_in_own_context(cl_device_id id) {
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
  float host[] = {1, 2, 3, 4};
  cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
  OK(kiln_adopt("opencl", context, id, &device));
  OK(kiln_borrow_stream(device, queue, &stream));

  const kiln_matrix x = {sizeof x, KILN_F32, memory, .rows = 1, .columns = 4, .ld = 4};
  kiln_module* module = NULL;
  OK(kiln_compile(device, source, &module));
  scale(module, &x, 2);
  scale(load_own_binary(context), &x, 3);
  const kiln_matrix last = {sizeof last, KILN_F32, memory, .offset = 12, 1, 1, 1};
  CHECK(holds(&last, (float[]){24}, sizeof(float)));

  RELEASE(stream, device, NULL);
  clReleaseMemObject(memory);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

int main(void) {
  CHECK(strtol(kiln_version(), NULL, 10) >= 1);
  operations();

  cl_platform_id platform = NULL;
  cl_device_id id = NULL;
  if (kiln_open("opencl", KILN_F32, &device) == KILN_UNAVAILABLE) {
    fprintf(stderr, "skipped the rest: %s\n", kiln_last_error());
    return 77;
  }
  RELEASE(device);
  CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL) == CL_SUCCESS);
  own_kernels_in_own_context(id);
  return 0;
}
