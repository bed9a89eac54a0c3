/* kiln-c-tests BACKEND: the C API on any backend. */
#include "check.h"

int main(int argc, char** argv) {
  CHECK(argc == 2);
  prepare_for_exit();
  bench on = {open_or_skip(argv[1]), NULL};
  OK(kiln_create_stream(on.device, &on.stream));
  test_layout(on);
  test_bad_input(on);
  test_operations(on);
  OK(kiln_release(on.device));
  OK(kiln_release(on.stream));
  test_lifetimes(argv[1]);
  return 0;
}
