/* kiln in a C program that has its own OpenCL context, queue, memory and binaries. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "check.h"

static kiln_module* load_own_binary(cl_context context, const kiln_device* device) {
  const char* source = "kernel void negate(global double* x) { x[get_global_id(0)] *= -1; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS);
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  unsigned char* binary = malloc(size);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void*)&binary, NULL);
  kiln_module* module = NULL;
  OK(kiln_load(device, binary, size, &module));
  free(binary);
  clReleaseProgram(program);
  return module;
}

static void other_apis_handles_are_rejected(bench on) {
  void* const per_thread_stream = (void*)2; /* NOLINT(performance-no-int-to-ptr): as in CUDA. */
  void* const unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(unreadable != MAP_FAILED);
  void* const handles[] = {per_thread_stream, unreadable, on.stream};
  for (size_t i = 0; i < COUNT(handles); ++i) {
    kiln_device* device = NULL;
    REJECTS("is not a cl_context", kiln_adopt("opencl", handles[i], NULL, &device));
    kiln_stream* stream = NULL;
    REJECTS("is not a cl_command_queue", kiln_borrow_stream(on.device, handles[i], &stream));
    const kiln_matrix to = {sizeof to, KILN_F64, handles[i], .rows = 1, .columns = 1, .ld = 1};
    REJECTS("is not a cl_mem", kiln_upload(on.stream, &to, (double[]){1}, sizeof(double)));
  }
  munmap(unreadable, 4096);
}

int main(void) {
  kiln_device* other = open_or_skip("opencl:0");
  cl_platform_id platform = NULL;
  cl_device_id id = NULL;
  CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL) == CL_SUCCESS);
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
  cl_command_queue queue =
      clCreateCommandQueue(context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  double host[] = {1, 2, 0, 3, 4, 0, 0, 0};
  cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);

  kiln_device* device = NULL;
  kiln_stream* stream = NULL;
  OK(kiln_adopt("opencl", context, NULL, &device));
  OK(kiln_borrow_stream(device, queue, &stream));
  kiln_plan* plan = plan_one_two(device);
  const kiln_matrix b = {sizeof b, KILN_F64, memory, .rows = 2, .columns = 2, .ld = 3};
  kiln_matrix c = {sizeof c, KILN_F64, memory, .offset = 48, .rows = 1, .columns = 2, .ld = 2};
  kiln_launch* product = NULL;
  OK(kiln_bind_matmul(plan, 1, &b, &c, &product));

  kiln_module* module = load_own_binary(context, device);
  const kiln_launch_config config = {sizeof config, .grid = {2, 1, 1}, .block = {1, 1, 1}};
  const kiln_argument argument = {sizeof argument, .matrix = &b};
  kiln_launch* negate = NULL;
  OK(kiln_bind_kernel(module, "negate", &config, 1, &argument, &negate));

  OK(kiln_run(stream, negate));
  OK(kiln_run(stream, product));
  clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
  CHECK(host[5] == 0 && host[6] == 5 && host[7] == 6);

  kiln_launch* refused = NULL;
  kiln_plan* elsewhere = plan_one_two(other);
  REJECTS("b[0]: the cl_mem belongs to another device",
          kiln_bind_matmul(elsewhere, 1, &b, &c, &refused));
  REJECTS("not a handle that kiln made", kiln_run((void*)queue, product));
  const kiln_matrix on_host = {sizeof on_host, KILN_F64, host, .rows = 2, .columns = 2, .ld = 3};
  REJECTS("is not a cl_mem", kiln_bind_matmul(plan, 1, &on_host, &c, &refused));
  other_apis_handles_are_rejected((bench){device, stream});
  c.offset += 8;
  REJECTS("needs 16 bytes, but its buffer has 8", kiln_bind_matmul(plan, 1, &b, &c, &refused));

  kiln_matrix huge = {sizeof huge, .rows = 1 << 24, .columns = 1 << 24};
  FAILS(KILN_OUT_OF_MEMORY, "allocate", kiln_allocate(device, &huge));

  release_all((void*[]){other, device, stream, plan, product, module, negate, elsewhere}, 8);
  clReleaseMemObject(memory);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
