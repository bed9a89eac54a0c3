/* Programs in other languages declare these structs for themselves, so each field keeps its place.
 */
#include "check.h"

#define FIELD(type, field, offset) CHECK(offsetof(type, field) == (offset))

void test_layout(void) {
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
