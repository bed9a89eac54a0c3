/* kiln-c-tests BACKEND: the C API on any backend. */
#include <stdio.h>

#include "check.h"

#define RUN(test) (fputs(#test "\n", stderr), test)

int main(int argc, char** argv) {
  CHECK(argc == 2);
  prepare_for_exit();
  bench on = {open_or_skip(argv[1]), NULL};
  OK(kiln_create_stream(on.device, &on.stream));
  RUN(test_layout());
  RUN(test_bad_input(on));
  RUN(test_operations(on));
  RUN(test_elements(on));
  RUN(test_lifetimes(argv[1], on));
  return 0;
}
