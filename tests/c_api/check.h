/* What the C tests share. A check that fails ends the program. */
#ifndef KILN_TESTS_CHECK_H
#define KILN_TESTS_CHECK_H

#include <kiln/kiln.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, KILN_OK, "", __FILE__, __LINE__)
#define FAILS(status, part, call) check_status(call, status, part, __FILE__, __LINE__)
#define REJECTS(part, call) FAILS(KILN_INVALID_ARGUMENT, part, call)
#define MATMUL(dtype, terms, a) (&(kiln_matmul){sizeof(kiln_matmul), dtype, terms, a})
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

void check(int holds, const char* text, const char* file, int line);
void check_status(kiln_status status, kiln_status expected, const char* part, const char* file,
                  int line);

/* Ends the program as skipped, with the reason, if the backend has no device. */
kiln_device* open_or_skip(const char* backend);

typedef struct bench {
  kiln_device* device;
  kiln_stream* stream;
} bench;

/* An f64 matrix in kiln's memory, which holds `values` unless they are NULL. */
kiln_matrix matrix_of(bench on, int rows, int columns, const double* values);
/* Whether an f64 matrix or batch of up to 64 elements holds exactly these. */
int holds(bench on, const kiln_matrix* matrix, const double* values, size_t count);
/* Plans C = [1 2] * B. */
kiln_plan* plan_one_two(const kiln_device* device);
void release_all(void* const* handles, size_t count);

void test_bad_input(bench on);
void test_elements(bench on);
void test_layout(void);
/* Releases the bench. */
void test_lifetimes(const char* backend, bench on);
void test_operations(bench on);
/* Call it before all else, so that its work at exit comes after that of every library. */
void prepare_for_exit(void);

#endif
