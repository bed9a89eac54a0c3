/* Each operation, on numbers whose results are exact. */
#include <math.h>
#include <string.h>

#include "check.h"

static void run_once(bench on, kiln_launch* launch) {
  OK(kiln_run(on.stream, launch));
  OK(kiln_synchronize(on.stream));
  OK(kiln_release(launch));
}

static void sum_of_products(bench on) {
  const double by_rows[] = {1, 2, NAN, 0, 3, NAN};
  const float by_columns[] = {1, 0, NAN, 4, 5, NAN};
  const kiln_operator a[] = {{sizeof *a, KILN_F64, by_rows, 2, 2, .ld = 3},
                             {sizeof *a, KILN_F32, by_columns, 2, 2, .ld = 3, .column_major = 1}};
  kiln_plan* plan = NULL;
  const kiln_plan_options options = {sizeof options, KILN_TUNE_MODEL};
  const kiln_matmul matmul = {sizeof matmul, KILN_F64, .terms = 2, .a = a, .columns = 2};
  OK(kiln_plan_matmul(on.device, &matmul, 2, 0.5, &options, &plan));
  kiln_plan_info info = {sizeof info};
  OK(kiln_describe_plan(plan, &info));
  CHECK(info.origin == KILN_ORIGIN_MODEL && strstr(info.explanation, info.variant) != NULL);

  /* The two B are the first and last two columns of one array. */
  const kiln_matrix both = matrix_of(on, 2, 5, (double[]){1, 2, NAN, 5, 6, 3, 4, NAN, 7, 8});
  kiln_matrix b[] = {both, both};
  b[0].columns = b[1].columns = 2;
  b[1].offset = 3 * sizeof(double);
  const kiln_matrix c = matrix_of(on, 2, 2, (double[]){2, 4, 6, 8});
  kiln_launch* launch = NULL;
  OK(kiln_bind_matmul(plan, 2, b, &c, &launch));
  run_once(on, launch);
  CHECK(holds(on, &c, (double[]){81, 98, 91, 108}, 4));

  const kiln_matrix none = {sizeof none, KILN_F64, .rows = 2};
  OK(kiln_bind_matmul(plan, 2, (kiln_matrix[]){none, none}, &none, &launch));
  run_once(on, launch);
  release_all((void*[]){plan, both.owner, c.owner}, 3);
}

static void products_of_views(bench on) {
  const double row[] = {1, 10}, column[] = {1, 2};
  const kiln_operator a[] = {{sizeof *a, KILN_F64, row, 1, 2, .ld = 2},
                             {sizeof *a, KILN_F64, column, 2, 1, .ld = 1}};
  /* Three elements of two nodes, with the last element first in C. */
  const kiln_view b = {
      sizeof b, 2, matrix_of(on, 1, 6, (double[]){1, 2, 3, 4, 5, 6}), {3, 2}, {2, 1}};
  kiln_view c = {sizeof c, 2,       matrix_of(on, 1, 6, (double[]){NAN, 0, NAN, 0, NAN, 0}),
                 {3, 1},   {-2, 1}, 4};
  kiln_product product = {sizeof product, KILN_F64, .terms = 1, .a = a, .scalars = 2};
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;
  OK(kiln_plan_product(on.device, &product, 0, 0, &b, &c, NULL, &plan));
  OK(kiln_bind_product(plan, 1, &b, &c, 2, (double[]){2, 0}, &launch));
  run_once(on, launch);
  CHECK(holds(on, &c.matrix, (double[]){130, 0, 86, 0, 42, 0}, 6));
  REJECTS("takes alpha and beta", kiln_bind_product(plan, 1, &b, &c, 0, NULL, &launch));
  c.origin = 3;
  REJECTS("C leaves its buffer", kiln_bind_product(plan, 1, &b, &c, 2, row, &launch));
  c.axes = 9;
  REJECTS("c: its number of axes is 9", kiln_bind_product(plan, 1, &b, &c, 2, row, &launch));
  OK(kiln_release(plan));

  c = (kiln_view){sizeof c, 2, c.matrix, {3, 2}, {2, 1}};
  product.factors = (size_t[]){2};
  product.scalars = 0;
  OK(kiln_plan_product(on.device, &product, 1, -1, &b, &c, NULL, &plan));
  OK(kiln_bind_product(plan, 1, &b, &c, 0, NULL, &launch));
  run_once(on, launch);
  CHECK(holds(on, &c.matrix, (double[]){-109, 42, -43, 86, 23, 130}, 6));
  release_all((void*[]){plan, b.matrix.owner, c.matrix.owner}, 3);
}

static void reductions(bench on) {
  const kiln_matrix x = matrix_of(on, 2, 2, (double[]){2, -4, 6, 8});
  const kiln_matrix y = matrix_of(on, 2, 2, (double[]){0.5, -1.5, 0, 3.5});
  kiln_matrix result = matrix_of(on, 1, 2, NULL);
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;

  kiln_reduce reduce = {sizeof reduce, KILN_F64, KILN_REDUCE_MAX_ABS, .rows = 2, .columns = 2};
  OK(kiln_plan_reduce(on.device, &reduce, NULL, &plan));
  OK(kiln_bind_reduce(plan, &x, NULL, NULL, &result, &launch));
  run_once(on, launch);
  CHECK(holds(on, &result, (double[]){4, 8}, 2));
  REJECTS("max-abs takes", kiln_bind_reduce(plan, &x, &y, NULL, &result, &launch));
  OK(kiln_release(plan));

  reduce.op = KILN_REDUCE_ERROR_NORM;
  reduce.all = 1;
  result.columns = 1;
  OK(kiln_plan_reduce(on.device, &reduce, NULL, &plan));
  REJECTS("atol and rtol", kiln_bind_reduce(plan, &x, &y, NULL, &result, &launch));
  OK(kiln_bind_reduce(plan, &x, &y, (double[]){1, 2}, &result, &launch));
  run_once(on, launch);
  CHECK(holds(on, &result, (double[]){1 + 1 + 36 + 1}, 1));
  release_all((void*[]){plan, x.owner, y.owner, result.owner}, 4);
}

static kiln_plan* plan_step(bench on, kiln_cholesky_step step) {
  const kiln_cholesky cholesky = {sizeof cholesky, KILN_F64, .order = 2, step, .batch = 2};
  kiln_plan* plan = NULL;
  OK(kiln_plan_cholesky(on.device, &cholesky, NULL, &plan));
  return plan;
}

static void one_matrix_needs_no_count(bench on, const kiln_plan* lower) {
  kiln_matrix l = matrix_of(on, 2, 2, (double[]){2, 0, 1, 4});
  const kiln_matrix x = matrix_of(on, 2, 1, (double[]){8, 36});
  kiln_launch* launch = NULL;
  OK(kiln_bind_cholesky(lower, NULL, &l, &x, &x, NULL, &launch));
  run_once(on, launch);
  CHECK(holds(on, &x, (double[]){4, 8}, 2));

  kiln_matrix one = {sizeof one, KILN_F64, .rows = 2, .columns = 2, .count = 1};
  OK(kiln_allocate(on.device, &one));
  CHECK(one.ld == l.ld && one.stride == 2 * one.ld);
  l.memory = NULL;
  REJECTS("l: its memory is NULL", kiln_bind_cholesky(lower, NULL, &l, &x, &x, NULL, &launch));
  release_all((void*[]){l.owner, x.owner, one.owner}, 3);
}

static void a_stride_of_0_is_dense(bench on, const kiln_plan* lower) {
  kiln_matrix l = matrix_of(on, 4, 2, (double[]){2, 0, 1, 4, 4, 0, 0, 2});
  kiln_matrix x = matrix_of(on, 4, 1, (double[]){8, 36, 8, 36});
  l.rows = x.rows = l.count = x.count = 2;
  kiln_launch* launch = NULL;
  OK(kiln_bind_cholesky(lower, NULL, &l, &x, &x, NULL, &launch));
  run_once(on, launch);
  CHECK(holds(on, &x, (double[]){4, 8, 2, 18}, 4));

  l.stride = KILN_BROADCAST;
  OK(kiln_bind_cholesky(lower, NULL, &l, &x, &x, NULL, &launch));
  run_once(on, launch);
  CHECK(holds(on, &x, (double[]){2, 1.5, 1, 4.25}, 4));
  REJECTS("is only read", kiln_upload(on.stream, &l, (double[8]){0}, 64));
  release_all((void*[]){l.owner, x.owner}, 2);
}

/* `a` and `x` are batches of two, from kiln_allocate. */
static void an_empty_share_is_left_alone(bench on, const kiln_plan* factor, const kiln_plan* lower,
                                         kiln_matrix a, kiln_matrix x, kiln_matrix status) {
  const kiln_matrix all_a = a, all_x = x;
  const double matrices[] = {4, -1, 2, 17, 1, -1, 3, 13}, sides[] = {8, 36, 15, 61};
  OK(kiln_upload(on.stream, &a, matrices, sizeof matrices));
  OK(kiln_upload(on.stream, &x, sides, sizeof sides));
  a.count = x.count = status.columns = 0;
  kiln_launch* launch = NULL;
  for (int shares_before = 0; shares_before <= 2; ++shares_before) {
    x.offset = shares_before * x.stride * sizeof(double);
    OK(kiln_bind_cholesky(lower, NULL, &a, &x, &x, NULL, &launch));
    run_once(on, launch);
    OK(kiln_upload(on.stream, &x, NULL, 0));
    OK(kiln_download(on.stream, NULL, 0, &x));
  }
  a.stride = KILN_BROADCAST;
  OK(kiln_bind_cholesky(lower, NULL, &a, &x, &x, NULL, &launch));
  run_once(on, launch);
  a.stride = 0;
  OK(kiln_bind_cholesky(factor, &a, &a, NULL, NULL, &status, &launch));
  run_once(on, launch);

  kiln_matrix own = {sizeof own, KILN_F64, x.memory, .rows = 2, .columns = 1, .ld = 1};
  REJECTS("x: a count of 0 could be one matrix or an empty share",
          kiln_bind_cholesky(lower, NULL, &a, &own, &own, NULL, &launch));
  CHECK(holds(on, &all_a, matrices, 8) && holds(on, &all_x, sides, 4));

  kiln_matrix none = {sizeof none, KILN_F64, .rows = 2, .columns = 1, .stride = 2};
  OK(kiln_allocate(on.device, &none));
  OK(kiln_bind_cholesky(lower, NULL, &a, &none, &none, NULL, &launch));
  run_once(on, launch);
  OK(kiln_release(none.owner));
}

static void cholesky_steps(bench on) {
  kiln_matrix a = {sizeof a, KILN_F64, .rows = 2, .columns = 2, .count = 2, .stride = 7};
  kiln_matrix x = {sizeof x, KILN_F64, .rows = 2, .columns = 1, .count = 2};
  kiln_matrix status = {sizeof status, KILN_I32, .rows = 1, .columns = 2};
  OK(kiln_allocate(on.device, &a));
  OK(kiln_allocate(on.device, &x));
  OK(kiln_allocate(on.device, &status));
  const double definite[] = {4, -1, 2, 17, 1, -1, 3, 13};
  const double second_is_not[] = {4, -1, 2, 17, 1, -1, 3, 8};
  const double b[] = {8, 36, 15, 61};
  int32_t codes[2];
  kiln_launch* launch = NULL;

  kiln_plan* factor = plan_step(on, KILN_CHOLESKY_FACTOR);
  OK(kiln_upload(on.stream, &a, second_is_not, sizeof second_is_not));
  REJECTS("does not use b and x", kiln_bind_cholesky(factor, &a, &a, &x, &x, &status, &launch));
  REJECTS("status is NULL", kiln_bind_cholesky(factor, &a, &a, NULL, NULL, NULL, &launch));
  OK(kiln_bind_cholesky(factor, &a, &a, NULL, NULL, &status, &launch));
  run_once(on, launch);
  OK(kiln_download(on.stream, codes, sizeof codes, &status));
  CHECK(codes[0] == 0 && codes[1] == 2);

  kiln_plan* fused = plan_step(on, KILN_CHOLESKY_FACTOR_SOLVE);
  OK(kiln_upload(on.stream, &a, definite, sizeof definite));
  OK(kiln_upload(on.stream, &x, b, sizeof b));
  OK(kiln_bind_cholesky(fused, &a, &a, &x, &x, &status, &launch));
  run_once(on, launch);
  CHECK(holds(on, &a, (double[]){2, -1, 1, 4, 1, -1, 3, 2}, 8));
  CHECK(holds(on, &x, (double[]){1, 2, 3, 4}, 4));

  kiln_plan* lower = plan_step(on, KILN_CHOLESKY_SOLVE_LOWER);
  OK(kiln_upload(on.stream, &x, b, sizeof b));
  OK(kiln_bind_cholesky(lower, NULL, &a, &x, &x, NULL, &launch));
  run_once(on, launch);
  CHECK(holds(on, &x, (double[]){4, 8, 15, 8}, 4));
  one_matrix_needs_no_count(on, lower);
  a_stride_of_0_is_dense(on, lower);
  an_empty_share_is_left_alone(on, factor, lower, a, x, status);
  release_all((void*[]){factor, fused, lower, a.owner, x.owner, status.owner}, 6);
}

static const char* const fill_in_ptx =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry fill(.param .u64 to, .param .f64 value) {\n"
    "  .reg .u64 p; .reg .u32 i; .reg .f64 v;\n"
    "  ld.param.u64 p, [to]; ld.param.f64 v, [value]; mov.u32 i, %ctaid.y;\n"
    "  mad.wide.u32 p, i, 8, p; st.f64 [p], v; ret;\n}\n";
static const char* const fill_in_opencl =
    "kernel void fill(global double* to, double value) { to[get_group_id(1)] = value; }";
static const char* const fill_in_cuda =
    "extern \"C\" __global__ void fill(double* to, double value) { to[blockIdx.y] = value; }";

static void run_fill(bench on, kiln_module* module) {
  const kiln_matrix to = matrix_of(on, 1, 3, (double[]){0, 0, 0});
  const double value = 5;
  kiln_argument arguments[] = {{sizeof *arguments, .matrix = &to},
                               {sizeof *arguments, sizeof value, &value}};
  kiln_launch_config config = {sizeof config, .grid = {1, 2, 1}, .block = {1, 1, 1}};
  kiln_launch* launch = NULL;
  OK(kiln_bind_kernel(module, "fill", &config, 2, arguments, &launch));
  run_once(on, launch);
  CHECK(holds(on, &to, (double[]){5, 5, 0}, 3));

  REJECTS("absent", kiln_bind_kernel(module, "absent", &config, 2, arguments, &launch));
  config.block[0] = 1 << 20;
  FAILS(KILN_UNSUPPORTED, "1048576",
        kiln_bind_kernel(module, "fill", &config, 2, arguments, &launch));
  arguments[1].matrix = &to;
  REJECTS("arguments[1] must have either a value or a matrix",
          kiln_bind_kernel(module, "fill", &config, 2, arguments, &launch));
  release_all((void*[]){module, to.owner}, 2);
}

static void users_kernels(bench on) {
  kiln_device_info info = {sizeof info};
  OK(kiln_describe_device(on.device, &info));
  if (strcmp(info.backend, "cpu") == 0) return; /* Its grids have one dimension. */
  const int is_ptx = strcmp(info.backend, "ptx") == 0;
  const char* source = strcmp(info.backend, "opencl") == 0 ? fill_in_opencl : fill_in_cuda;
  kiln_module* module = NULL;
  const char* faulty =
      is_ptx ? ".version 8.0\n.target sm_75\nmistake mistake;" : "mistake mistake;";
  FAILS(KILN_FAILED, "mistake", kiln_compile(on.device, faulty, &module));
  OK(kiln_compile(on.device, is_ptx ? fill_in_ptx : source, &module));
  run_fill(on, module);
  if (!is_ptx) return;
  OK(kiln_load(on.device, fill_in_ptx, strlen(fill_in_ptx), &module));
  run_fill(on, module);
}

static void reductions_of_views(bench on) {
  const kiln_view x = {
      sizeof x, 2, matrix_of(on, 1, 6, (double[]){1, 2, 3, 4, 5, 6}), {3, 2}, {2, 1}};
  kiln_view sums = {sizeof sums, 2, matrix_of(on, 1, 2, NULL), {1, 2}, {0, 1}};
  const char text[] =
      "kiln element function 1\nname \"scaled\"\narray a0 \"x\"\nscalar a1 \"s\"\n"
      "result r0 \"y\"\nf0 1 = input a0 at 0\nf1 1 = scalar a1\nf2 1 = multiply f0 f1\n"
      "store r0 1 = f2 at 0\nend\n";
  const kiln_reduce sum = {sizeof sum, KILN_F64, KILN_REDUCE_SUM};
  kiln_function* term = NULL;
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;
  OK(kiln_load_function(text, sizeof text - 1, &term));
  OK(kiln_plan_reduce_views(on.device, &sum, term, 1, &x, &sums, NULL, &plan));
  OK(kiln_bind_reduce_views(plan, 1, &x, &sums, 1, (double[]){10}, &launch));
  run_once(on, launch);
  CHECK(holds(on, &sums.matrix, (double[]){90, 120}, 2));
  sums.shape[0] = 2;
  REJECTS("with 1 for each reduced axis",
          kiln_bind_reduce_views(plan, 1, &x, &sums, 1, (double[]){10}, &launch));
  release_all((void*[]){plan, term, x.matrix.owner, sums.matrix.owner}, 4);
}

static void one_factor_for_two_batch_axes(bench on) {
  const kiln_view l = {sizeof l, 2, matrix_of(on, 1, 4, (double[]){2, NAN, 1, 4}), {2, 2}, {2, 1}};
  /* The vectors of a 2 x 2 batch, with a gap between its rows. */
  const kiln_view b = {sizeof b,
                       4,
                       matrix_of(on, 1, 9, (double[]){2, 5, 4, 2, 7, 0, 8, 6, -1}),
                       {2, 2, 2, 1},
                       {5, 2, 1, 1}};
  const kiln_view operands[] = {l, b, b};
  const kiln_cholesky solve = {sizeof solve, KILN_F64, .step = KILN_CHOLESKY_SOLVE_LOWER};
  kiln_plan* plan = NULL;
  kiln_launch* launch = NULL;
  OK(kiln_plan_cholesky_views(on.device, &solve, 3, operands, NULL, &plan));
  OK(kiln_bind_cholesky_views(plan, 3, operands, &launch));
  run_once(on, launch);
  CHECK(holds(on, &b.matrix, (double[]){1, 1, 2, 0, 7, 0, 2, 3, -1}, 9));
  REJECTS("takes the batches L, B, X", kiln_bind_cholesky_views(plan, 2, operands, &launch));
  release_all((void*[]){plan, l.matrix.owner, b.matrix.owner}, 3);
}

void test_operations(bench on) {
  sum_of_products(on);
  products_of_views(on);
  reductions(on);
  reductions_of_views(on);
  cholesky_steps(on);
  one_factor_for_two_batch_axes(on);
  users_kernels(on);
}
