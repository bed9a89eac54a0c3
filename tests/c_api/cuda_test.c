/* kiln in a C program that uses the CUDA runtime: in the primary context, then in its own. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "check.h"

#define CUDA(call) CHECK((call) == cudaSuccess)

static void multiply_on(kiln_device* device) {
  double host[] = {1, 2, 0, 3, 4, 0, 0, 0};
  void* memory = NULL;
  cudaStream_t own = NULL;
  CUDA(cudaMalloc(&memory, sizeof host));
  CUDA(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));

  kiln_plan* plan = plan_one_two(device);
  kiln_matrix b = {sizeof b, KILN_F64, memory, .rows = 2, .columns = 2, .ld = 3};
  const kiln_matrix c = {sizeof c, KILN_F64, (double*)memory + 6, .rows = 1, .columns = 2, .ld = 2};
  kiln_launch* product = NULL;
  OK(kiln_bind_matmul(plan, 1, &b, &c, &product));

  const cudaStream_t natives[] = {own, NULL};
  for (size_t i = 0; i < 2; ++i) {
    kiln_stream* stream = NULL;
    OK(kiln_borrow_stream(device, natives[i], &stream));
    host[0] = (double)i;
    CUDA(cudaMemcpyAsync(memory, host, sizeof host, cudaMemcpyHostToDevice, natives[i]));
    OK(kiln_run(stream, product));
    CUDA(cudaMemcpyAsync(host, memory, sizeof host, cudaMemcpyDeviceToHost, natives[i]));
    CUDA(cudaStreamSynchronize(natives[i]));
    CHECK(host[5] == 0 && host[6] == host[0] + 6 && host[7] == 10);
    OK(kiln_release(stream));
  }

  kiln_launch* refused = NULL;
  REJECTS("not a handle that kiln made", kiln_run((void*)own, product));
  REJECTS("not a handle that kiln made", kiln_run((void*)cudaStreamPerThread, product));
  b.ld = 1 << 30;
  REJECTS("but its buffer has", kiln_bind_matmul(plan, 1, &b, &c, &refused));
  b.memory = host;
  REJECTS("is not CUDA memory", kiln_bind_matmul(plan, 1, &b, &c, &refused));

  release_all((void*[]){device, plan, product}, 3);
  CUDA(cudaStreamDestroy(own));
  CUDA(cudaFree(memory));
}

int main(void) {
  multiply_on(open_or_skip("ptx:0"));

  /* The runtime works in whichever context is current. */
  CUresult (*create_context)(CUcontext*, unsigned, CUdevice) = NULL;
  *(void**)&create_context = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2");
  CUcontext context = NULL;
  CHECK(create_context(&context, 0, 0) == CUDA_SUCCESS);
  kiln_device* device = NULL;
  OK(kiln_adopt("ptx", context, NULL, &device));
  multiply_on(device);
  return 0;
}
