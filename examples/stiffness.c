/* A saved element function from C: a bar's stiffness, gathered and summed over its elements.
 *
 * Usage, in the checkout: kiln-stiffness-c [BACKEND] */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { elements = 1000, nodes = 2 * elements + 1 };

static void check(kiln_status status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_last_error());
  exit(status == KILN_UNAVAILABLE ? 3 : 1);
}

int main(int argc, char** argv) {
  static int32_t nodes_of[elements][3];
  static double u[nodes], v[nodes];
  const double w[2] = {1, 1}, nu = 0.5;
  for (int i = 0; i < 3 * elements; ++i) nodes_of[i / 3][i % 3] = i / 3 * 2 + i % 3;
  for (int i = 0; i < nodes; ++i) u[i] = i * i;

  kiln_device* device = NULL;
  kiln_stream* stream = NULL;
  check(kiln_open(argc > 1 ? argv[1] : "auto", KILN_F64, &device));
  check(kiln_create_stream(device, &stream));

  kiln_function* function = NULL;
  check(kiln_read_function("examples/stiffness.kiln", &function));

  const kiln_index index = {sizeof index, sizeof(int32_t), nodes_of, elements, 3, .size = nodes};
  kiln_restriction* mesh = NULL;
  check(kiln_create_restriction(&index, &mesh));

  const kiln_matrix vector = {sizeof vector, KILN_F64, .rows = 1, .columns = nodes};
  const kiln_matrix springs = {sizeof springs, KILN_F64, .rows = 1, .columns = 2};
  kiln_array arrays[] = {{sizeof *arrays, .matrix = vector, .restriction = mesh},  /* u */
                         {sizeof *arrays, KILN_LAYOUT_SHARED, .matrix = springs},  /* w */
                         {sizeof *arrays, .matrix = vector, .restriction = mesh}}; /* v */
  const kiln_per_element work = {sizeof work, KILN_F64, function, elements};
  kiln_plan* plan = NULL;
  check(kiln_plan_per_element(device, &work, 3, arrays, NULL, &plan));

  for (int i = 0; i < 3; ++i) check(kiln_allocate(device, &arrays[i].matrix));
  check(kiln_upload(stream, &arrays[0].matrix, u, sizeof u));
  check(kiln_upload(stream, &arrays[1].matrix, w, sizeof w));
  kiln_launch* step = NULL;
  check(kiln_bind_per_element(plan, elements, 3, arrays, 1, &nu, &step));
  check(kiln_run(stream, step));
  check(kiln_download(stream, v, sizeof v, &arrays[2].matrix));

  int wrong = 0; /* The second difference of a square is 2. */
  for (int i = 1; i < nodes - 1; ++i) wrong += v[i] != -2 * nu;
  printf("%d of %d inner nodes are wrong\n", wrong, nodes - 2);

  for (int i = 0; i < 3; ++i) kiln_release(arrays[i].matrix.owner);
  void* handles[] = {device, stream, function, mesh, plan, step};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; ++i) kiln_release(handles[i]);
  return wrong != 0;
}
