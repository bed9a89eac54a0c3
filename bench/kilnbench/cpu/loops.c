/* The loops that a solver would write round libxsmm's and LAPACK's calls. */
#include <stddef.h>

typedef void Product(const void* handle, const char* b, char* c);
typedef void Factor(const char* triangle, const int* order, char* a, const int* ld, int* status);

void products(Product* product, const void* handle, const char* b, char* c, size_t calls,
              size_t step_bytes, int threads) {
#pragma omp parallel for num_threads(threads)
  for (size_t i = 0; i < calls; ++i) product(handle, b + i * step_bytes, c + i * step_bytes);
}

/* Returns how many failed. */
int factors(Factor* factor, const char* triangle, int order, char* a, size_t count,
            size_t step_bytes, int threads) {
  int failed = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : failed)
  for (size_t i = 0; i < count; ++i) {
    int status = 0;
    factor(triangle, &order, a + i * step_bytes, &order, &status);
    failed += status != 0;
  }
  return failed;
}
