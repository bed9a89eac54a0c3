/* A product from C: plan once, bind once, run often. A solver would put its own device pointers in
 * the matrices, and borrow its own stream.
 *
 * Usage: kiln-product-c [BACKEND] */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { m = 2, k = 3, n = 10000, steps = 10 };

static void check(kiln_status status) {
  if (status == KILN_OK) return;
  fprintf(stderr, "%s\n", kiln_last_error());
  exit(status == KILN_UNAVAILABLE ? 3 : 1);
}

int main(int argc, char** argv) {
  kiln_device* device = NULL;
  kiln_stream* stream = NULL;
  check(kiln_open(argc > 1 ? argv[1] : "auto", KILN_F64, &device));
  check(kiln_create_stream(device, &stream));

  const double values[m][k] = {{1, 2, 0}, {0, 0, 3}};
  const kiln_operator a = {sizeof a, KILN_F64, values, .rows = m, .columns = k, .ld = k};
  const kiln_matmul matmul = {sizeof matmul, KILN_F64, .terms = 1, .a = &a, .columns = n};
  kiln_plan* plan = NULL;
  check(kiln_plan_matmul(device, &matmul, /*alpha=*/1, /*beta=*/1, NULL, &plan));

  static double host_b[k * n], host_c[m * n];
  for (int i = 0; i < k * n; ++i) host_b[i] = 1;
  kiln_matrix b = {sizeof b, KILN_F64, .rows = k, .columns = n};
  kiln_matrix c = {sizeof c, KILN_F64, .rows = m, .columns = n};
  check(kiln_allocate(device, &b));
  check(kiln_allocate(device, &c));
  check(kiln_upload(stream, &b, host_b, sizeof host_b));
  check(kiln_upload(stream, &c, host_c, sizeof host_c));

  kiln_launch* step = NULL;
  check(kiln_bind_matmul(plan, 1, &b, &c, &step));
  for (int i = 0; i < steps; ++i) check(kiln_run(stream, step));
  check(kiln_download(stream, host_c, sizeof host_c, &c));

  int wrong = 0;
  for (int i = 0; i < m * n; ++i) wrong += host_c[i] != 3 * steps;
  printf("%d of %d elements are wrong\n", wrong, m * n);

  void* handles[] = {device, stream, plan, b.owner, c.owner, step};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; ++i) kiln_release(handles[i]);
  return wrong != 0;
}
