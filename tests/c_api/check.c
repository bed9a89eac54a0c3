#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  _Exit(1);
}

void check_status(kiln_status status, kiln_status expected, const char* part, const char* file,
                  int line) {
  if (status == expected && strstr(kiln_last_error(), part) != NULL) return;
  fprintf(stderr, "%s:%d: expected status %d and '%s', but got %d and '%s'\n", file, line, expected,
          part, status, status == KILN_OK ? "" : kiln_last_error());
  _Exit(1);
}

kiln_device* open_or_skip(const char* backend) {
  kiln_device* device = NULL;
  const kiln_status status = kiln_open(backend, KILN_F64, &device);
  if (status == KILN_UNAVAILABLE) {
    fprintf(stderr, "skipped: %s\n", kiln_last_error());
    _Exit(3);
  }
  OK(status);
  return device;
}

kiln_matrix matrix_of(bench on, int rows, int columns, const double* values) {
  kiln_matrix matrix = {sizeof matrix, KILN_F64, .rows = rows, .columns = columns};
  OK(kiln_allocate(on.device, &matrix));
  if (values != NULL) OK(kiln_upload(on.stream, &matrix, values, sizeof *values * rows * columns));
  return matrix;
}

int holds(bench on, const kiln_matrix* matrix, const double* values, size_t count) {
  double found[64];
  CHECK(count <= COUNT(found));
  OK(kiln_download(on.stream, found, count * sizeof *found, matrix));
  for (size_t i = 0; i < count; ++i) {
    if (found[i] != values[i]) return 0;
  }
  return 1;
}

kiln_plan* plan_one_two(const kiln_device* device) {
  const double values[] = {1, 2};
  const kiln_operator a = {sizeof a, KILN_F64, values, .rows = 1, .columns = 2, .ld = 2};
  const kiln_plan_options options = {sizeof options, .variant = "stream-c:default"};
  kiln_plan* plan = NULL;
  OK(kiln_plan_matmul(device, MATMUL(KILN_F64, 1, &a), 1, 0, &options, &plan));
  return plan;
}

void release_all(void* const* handles, size_t count) {
  for (size_t i = 0; i < count; ++i) OK(kiln_release(handles[i]));
}
