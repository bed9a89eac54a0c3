/* The binary interface: what is here never changes, and structs can grow. */
#include <string.h>

#include "check.h"

#define FIELD(type, field, offset) CHECK(offsetof(type, field) == (offset))

static void fields_stay_where_they_are(void) {
  FIELD(kiln_device_info, index, 4);
  FIELD(kiln_device_info, backend, 8);
  FIELD(kiln_device_info, name, 16);
  FIELD(kiln_device_info, architecture, 24);

  FIELD(kiln_matrix, dtype, 4);
  FIELD(kiln_matrix, memory, 8);
  FIELD(kiln_matrix, offset, 16);
  FIELD(kiln_matrix, rows, 24);
  FIELD(kiln_matrix, columns, 32);
  FIELD(kiln_matrix, ld, 40);
  FIELD(kiln_matrix, count, 48);
  FIELD(kiln_matrix, stride, 56);
  FIELD(kiln_matrix, owner, 64);

  FIELD(kiln_plan_options, tune, 4);
  FIELD(kiln_plan_options, alignment, 8);
  FIELD(kiln_plan_options, variant, 16);

  FIELD(kiln_plan_info, origin, 4);
  FIELD(kiln_plan_info, variant, 8);
  FIELD(kiln_plan_info, explanation, 16);

  FIELD(kiln_operator, dtype, 4);
  FIELD(kiln_operator, values, 8);
  FIELD(kiln_operator, rows, 16);
  FIELD(kiln_operator, columns, 24);
  FIELD(kiln_operator, ld, 32);
  FIELD(kiln_operator, column_major, 40);

  FIELD(kiln_matmul, dtype, 4);
  FIELD(kiln_matmul, terms, 8);
  FIELD(kiln_matmul, a, 16);
  FIELD(kiln_matmul, columns, 24);

  FIELD(kiln_reduce, dtype, 4);
  FIELD(kiln_reduce, op, 8);
  FIELD(kiln_reduce, all, 12);
  FIELD(kiln_reduce, rows, 16);
  FIELD(kiln_reduce, columns, 24);

  FIELD(kiln_cholesky, dtype, 4);
  FIELD(kiln_cholesky, order, 8);
  FIELD(kiln_cholesky, step, 16);
  FIELD(kiln_cholesky, right_hand_sides, 24);
  FIELD(kiln_cholesky, batch, 32);
  FIELD(kiln_cholesky, min_pivot, 40);

  FIELD(kiln_launch_config, grid, 4);
  FIELD(kiln_launch_config, block, 16);
  FIELD(kiln_launch_config, cluster, 28);
  FIELD(kiln_launch_config, shared_bytes, 40);
  FIELD(kiln_launch_config, cooperative, 44);
  FIELD(kiln_launch_config, dependent_launch, 48);

  FIELD(kiln_argument, size, 4);
  FIELD(kiln_argument, value, 8);
  FIELD(kiln_argument, matrix, 16);
}

static void a_later_headers_structs_work_until_a_new_field_is_set(bench on) {
  const double one = 1;
  struct {
    kiln_operator known;
    int64_t added;
  } a[2] = {{{sizeof a[0], KILN_F64, &one, 1, 1, 1}}, {{sizeof a[0], KILN_F64, &one, 1, 1, 1}}};
  const kiln_plan_options options = {sizeof options, .variant = "stream-c:default"};
  kiln_plan* plan = NULL;
  OK(kiln_plan_matmul(on.device, MATMUL(KILN_F64, 2, &a[0].known), 1, 0, &options, &plan));

  struct {
    kiln_plan_info known;
    int64_t added;
  } info = {{sizeof info}, 7};
  OK(kiln_describe_plan(plan, &info.known));
  CHECK(strcmp(info.known.variant, options.variant) == 0);
  CHECK(info.known.struct_size == sizeof info && info.added == 7);
  OK(kiln_release(plan));

  a[1].added = 1;
  FAILS(KILN_UNSUPPORTED, "a[1] sets fields beyond",
        kiln_plan_matmul(on.device, MATMUL(KILN_F64, 2, &a[0].known), 1, 0, &options, &plan));
}

void test_layout(bench on) {
  fields_stay_where_they_are();
  a_later_headers_structs_work_until_a_new_field_is_set(on);
}
