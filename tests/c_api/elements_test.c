/* Element functions, on tests/support/mix.kiln: v = [nu * w * u[1], u[0] + w]. */
#include <string.h>

#include "check.h"

static const double nu = 2;

static kiln_plan* plan_mix(bench on, const kiln_function* mix, const kiln_array* arrays) {
  const kiln_per_element work = {sizeof work, KILN_F64, mix};
  kiln_plan* plan = NULL;
  OK(kiln_plan_per_element(on.device, &work, 3, arrays, NULL, &plan));
  return plan;
}

static void run_mix(bench on, const kiln_plan* plan, int elements, const kiln_array* arrays) {
  kiln_launch* launch = NULL;
  OK(kiln_bind_per_element(plan, elements, 3, arrays, 1, &nu, &launch));
  OK(kiln_run(on.stream, launch));
  OK(kiln_synchronize(on.stream));
  OK(kiln_release(launch));
}

static void release_arrays(kiln_plan* plan, const kiln_array* arrays) {
  void* handles[] = {plan, arrays[0].matrix.owner, arrays[1].matrix.owner, arrays[2].matrix.owner};
  release_all(handles, COUNT(handles));
}

static void describes_its_ports(const kiln_function* mix) {
  kiln_function_info info = {sizeof info};
  OK(kiln_describe_function(mix, &info));
  CHECK(strcmp(info.name, "mix") == 0 && info.arguments == 3 && info.results == 1);
  kiln_port_info port = {sizeof port};
  OK(kiln_describe_port(mix, 1, &port));
  CHECK(strcmp(port.name, "nu") == 0 && port.is_scalar == 1 && port.axes == 0);
  OK(kiln_describe_port(mix, 3, &port));
  CHECK(strcmp(port.name, "v") == 0 && port.is_scalar == 0);
  CHECK(port.axes == 2 && port.shape[0] == 2 && port.shape[1] == 3);
  REJECTS("there is no port 4", kiln_describe_port(mix, 4, &port));
}

static void takes_rows_and_columns(bench on, const kiln_function* mix) {
  const double u[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, w[] = {10, 20, 30};
  kiln_array arrays[] = {{sizeof *arrays, KILN_LAYOUT_PACKED, matrix_of(on, 2, 6, u)},
                         {sizeof *arrays, KILN_LAYOUT_SHARED, matrix_of(on, 1, 3, w)},
                         {sizeof *arrays, KILN_LAYOUT_INTERLEAVED, matrix_of(on, 6, 2, NULL)}};
  kiln_plan* plan = plan_mix(on, mix, arrays);
  run_mix(on, plan, 2, arrays);
  const double v[] = {80, 200, 200, 440, 360, 720, 11, 17, 22, 28, 33, 39};
  CHECK(holds(on, &arrays[2].matrix, v, COUNT(v)));

  kiln_plan_info info = {sizeof info};
  OK(kiln_describe_plan(plan, &info));
  CHECK(strstr(info.explanation, "Passes: none") != NULL);

  kiln_launch* launch = NULL;
  REJECTS("there are 2 arrays, but \"mix\" has 3",
          kiln_bind_per_element(plan, 2, 2, arrays, 1, &nu, &launch));
  REJECTS("takes 1 scalar", kiln_bind_per_element(plan, 2, 3, arrays, 0, NULL, &launch));
  REJECTS("scalars is NULL", kiln_bind_per_element(plan, 2, 3, arrays, 1, NULL, &launch));
  REJECTS("arrays[0], which is \"u\": its matrix is 2 x 6, but must be 3 x 6",
          kiln_bind_per_element(plan, 3, 3, arrays, 1, &nu, &launch));
  REJECTS("kiln_bind_per_element",
          kiln_bind_matmul(plan, 1, &arrays[0].matrix, &arrays[2].matrix, &launch));
  arrays[0].strides[0] = 6;
  REJECTS("it is packed, but has strides",
          kiln_bind_per_element(plan, 2, 3, arrays, 1, &nu, &launch));

  arrays[0].strides[0] = arrays[0].matrix.rows = arrays[2].matrix.columns = 0;
  run_mix(on, plan, 0, arrays);
  release_arrays(plan, arrays);
}

static void works_in_place(bench on, const kiln_function* mix) {
  const double u[] = {1, 2, 3, 4, 5, 6}, w[] = {10, 20, 30}, v[] = {80, 200, 360, 11, 22, 33};
  const kiln_matrix both = matrix_of(on, 1, 6, u);
  const kiln_array arrays[] = {{sizeof *arrays, .matrix = both},
                               {sizeof *arrays, .matrix = matrix_of(on, 1, 3, w)},
                               {sizeof *arrays, .matrix = both, .overwrites = 1}};
  kiln_plan* plan = plan_mix(on, mix, arrays);
  run_mix(on, plan, 1, arrays);
  CHECK(holds(on, &both, v, COUNT(v)));
  void* handles[] = {plan, both.owner, arrays[1].matrix.owner};
  release_all(handles, COUNT(handles));
}

/* u is [point][elements / 2][component][2], and w runs backwards. */
static void takes_blocks_and_strides(bench on, const kiln_function* mix) {
  double u[24], w[9], v[18];
  for (int i = 0; i < 24; ++i) u[i] = i;
  for (int i = 0; i < 9; ++i) w[i] = 100 + i;
  for (int i = 0; i < 9; ++i) {
    const int element = i / 3, point = i % 3, at = point * 8 + element / 2 * 4 + element % 2;
    v[element * 6 + point] = nu * w[8 - i] * u[at + 2];
    v[element * 6 + point + 3] = u[at] + w[8 - i];
  }
  kiln_array arrays[] = {{sizeof *arrays, KILN_LAYOUT_BLOCKED, matrix_of(on, 1, 24, u),
                          .strides = {1, 2, 8}, .block = 2, .block_stride = 4},
                         {sizeof *arrays, KILN_LAYOUT_STRIDED, matrix_of(on, 1, 9, w),
                          .strides = {-3, -1}, .origin = 8},
                         {sizeof *arrays, KILN_LAYOUT_PACKED, matrix_of(on, 3, 6, NULL)}};
  kiln_plan* plan = plan_mix(on, mix, arrays);
  run_mix(on, plan, 3, arrays);
  CHECK(holds(on, &arrays[2].matrix, v, COUNT(v)));

  /* The padding of its row is in the allocation, but not in the matrix. */
  kiln_launch* launch = NULL;
  arrays[1].origin = 9;
  REJECTS("\"w\"", kiln_bind_per_element(plan, 3, 3, arrays, 1, &nu, &launch));
  release_arrays(plan, arrays);
}

/* u has a row for each component, and v a column. No element touches the last entry. */
static void gathers_and_sums(bench on, const kiln_function* mix, int atomic) {
  const int64_t values[] = {-1, 0, 1, 1, 2, 0};
  const kiln_index index = {sizeof index, sizeof *values, values, 2, 3, 4, .atomic = atomic};
  kiln_restriction* mesh = NULL;
  OK(kiln_create_restriction(&index, &mesh));
  const double u[] = {1, 2, 3, 4, 5, 6, 7, 8}, w[] = {10, 20, 30, 40, 50, 60};
  kiln_array arrays[] = {{sizeof *arrays, KILN_LAYOUT_PACKED, matrix_of(on, 2, 4, u), mesh},
                         {sizeof *arrays, KILN_LAYOUT_PACKED, matrix_of(on, 2, 3, w)},
                         {sizeof *arrays, KILN_LAYOUT_INTERLEAVED, matrix_of(on, 4, 2, u), mesh}};
  kiln_plan* plan = plan_mix(on, mix, arrays);
  run_mix(on, plan, 2, arrays);
  const double v[] = {800, 82, 840, 74, 700, 53, 0, 0};
  CHECK(holds(on, &arrays[2].matrix, v, COUNT(v)));

  kiln_launch* launch = NULL;
  REJECTS("its restriction has 2 elements of 3 points, but must have 1 of 3",
          kiln_bind_per_element(plan, 1, 3, arrays, 1, &nu, &launch));
  arrays[0].matrix.columns = 3;
  REJECTS("its matrix is 2 x 3, but must be 2 x 4",
          kiln_bind_per_element(plan, 2, 3, arrays, 1, &nu, &launch));
  OK(kiln_release(mesh));
  release_arrays(plan, arrays);
}

static void refuses_bad_input(const kiln_function* mix) {
  const char text[] = "kiln element function 1\nname \"f\"\narray a0 \"u\" 0\nend\n";
  kiln_function* function = NULL;
  REJECTS("line 3 of the saved function", kiln_load_function(text, strlen(text), &function));
  REJECTS("cut short", kiln_load_function(text, strlen(text) - 2, &function));
  REJECTS("/: cannot read it", kiln_read_function("/", &function));
  REJECTS("a kiln_function was given as stream", kiln_synchronize((const kiln_stream*)mix));

  const int32_t values[] = {0, 3};
  kiln_index index = {sizeof index, sizeof *values, values, .elements = 1, .points = 2, .size = 3};
  kiln_restriction* mesh = NULL;
  REJECTS("point 1 of element 0 is 3", kiln_create_restriction(&index, &mesh));
  index.elements = INT64_MAX;
  REJECTS("at most 2147483647", kiln_create_restriction(&index, &mesh));
  index.value_bytes = 0;
  REJECTS("value_bytes is 0", kiln_create_restriction(&index, &mesh));
}

void test_elements(bench on) {
  kiln_function* mix = NULL;
  OK(kiln_read_function(KILN_MIX_FUNCTION, &mix));
  describes_its_ports(mix);
  refuses_bad_input(mix);
  takes_rows_and_columns(on, mix);
  works_in_place(on, mix);
  takes_blocks_and_strides(on, mix);
  gathers_and_sums(on, mix, 0);
  gathers_and_sums(on, mix, 1);
  OK(kiln_release(mix));
}
