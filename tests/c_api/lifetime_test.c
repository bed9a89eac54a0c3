/* Handles are released in any order, and at exit. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

enum { handle_count = 6 };

static void* left_at_exit[handle_count];

static void release_at_exit(void) {
  fputs("release_at_exit\n", stderr);
  release_all(left_at_exit, handle_count);
  REJECTS("stream is NULL", kiln_synchronize(NULL));
}

void prepare_for_exit(void) { CHECK(atexit(release_at_exit) == 0); }

/* Runs a product after all that it was made from has been released, unless `kept` takes them. */
static void run_product(const char* backend, int first, void** kept) {
  bench on = {open_or_skip(backend), NULL};
  OK(kiln_create_stream(on.device, &on.stream));
  kiln_plan* plan = plan_one_two(on.device);
  const kiln_matrix b = matrix_of(on, 2, 2, (double[]){1, 2, 3, 4});
  const kiln_matrix c = matrix_of(on, 1, 2, NULL);
  kiln_launch* launch = NULL;
  OK(kiln_bind_matmul(plan, 1, &b, &c, &launch));

  void* const handles[handle_count] = {on.device, plan, b.owner, on.stream, c.owner, launch};
  for (int i = 0; i < 3 && kept == NULL; ++i) OK(kiln_release(handles[(first + i) % 3]));
  OK(kiln_run(on.stream, launch));
  CHECK(holds(on, &c, (double[]){7, 10}, 2));
  for (int i = 0; i < 3 && kept == NULL; ++i) OK(kiln_release(handles[3 + (first + i) % 3]));
  for (int i = 0; i < handle_count && kept != NULL; ++i) kept[i] = handles[i];
}

void test_lifetimes(const char* backend, bench on) {
  /* Opening a GPU is slow, so the bench keeps it open for all but the last. */
  for (int first = 0; first < 3; ++first) run_product(backend, first, NULL);
  release_all((void*[]){on.device, on.stream}, 2);
  run_product(backend, 0, left_at_exit);
}
