/** @file
 * kiln's C API, in C99.
 *
 * Plan once, bind once, run often:
 *
 *     kiln_open("ptx:0", KILN_F64, &device);      (the GPU that your stream and memory are on)
 *     kiln_borrow_stream(device, my_cuda_stream, &stream);
 *     kiln_plan_matmul(device, &matmul, alpha, beta, NULL, &plan);
 *     kiln_bind_matmul(plan, 1, &b, &c, &launch);
 *     kiln_run(stream, launch);
 *
 * - A call that can fail returns a status. On failure, the handle that it would have made is NULL.
 * - A struct starts with its own size, which kiln checks. Set that, and zero what you leave out,
 *   as `kiln_matrix b = {sizeof b, KILN_F64, .rows = 3, ...}` does. No struct, string or host array
 *   is needed after the call that takes it.
 * - Threads can share handles. Each keeps alive what it needs, so release them in any order.
 * - A NULL, a handle of the wrong kind and a matrix that runs past its allocation give
 *   KILN_INVALID_ARGUMENT. The operations have the contracts of their C++ headers. */
#ifndef KILN_KILN_H
#define KILN_KILN_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/** Of the library that is loaded, such as "1.0.0". */
const char* kiln_version(void);

/* Statuses and handles */

typedef int32_t kiln_status;
enum {
  KILN_OK = 0,
  KILN_INVALID_ARGUMENT = 1, /**< Bad input. Nothing was run or written. */
  KILN_UNSUPPORTED = 2, /**< The input is sound, but this device or variant does not suit it. */
  KILN_UNAVAILABLE = 3, /**< The backend, its vendor's library or its device is absent. */
  KILN_OUT_OF_MEMORY = 4,
  KILN_FAILED = 5 /**< A compiler or device error, or a wrong result. */
};

/** Why this thread's latest failed call failed. The text lasts until its next failure. */
const char* kiln_last_error(void);

typedef struct kiln_device kiln_device;
typedef struct kiln_stream kiln_stream;
typedef struct kiln_buffer kiln_buffer;
typedef struct kiln_plan kiln_plan;
typedef struct kiln_module kiln_module;
typedef struct kiln_launch kiln_launch;
typedef struct kiln_function kiln_function;
typedef struct kiln_restriction kiln_restriction;

/** Gives up a handle of any kind, once. NULL is ignored. You may release handles in an `atexit`
 * function, or never. As with `free`, kiln cannot tell that one has been released already. */
kiln_status kiln_release(void* handle);

/** The type of a matrix's elements. f16 and bf16 are only stored, and i32 holds status codes. */
typedef int32_t kiln_dtype;
enum { KILN_F64 = 0, KILN_F32 = 1, KILN_F16 = 2, KILN_BF16 = 3, KILN_I32 = 4 };

/* Devices and streams */

/** Opens `"<backend>:<index>"`, or the best device that has `dtype` of `"<backend>"` or of
 * `"auto"`. The MPI ranks of a node take its best devices in turn. On NVIDIA, kiln works in the
 * primary context, as the CUDA runtime, OpenACC and OpenMP do. To use a stream or memory of your
 * own, name its backend and index: `"auto"` may take another API or GPU. */
kiln_status kiln_open(const char* name, kiln_dtype dtype, kiln_device** device);

/** Works in your CUcontext or cl_context, which must outlive all that is made from the result.
 * `device_id` is the cl_device_id in an OpenCL context of several devices, and otherwise NULL. */
kiln_status kiln_adopt(const char* backend, void* context, void* device_id, kiln_device** device);

typedef struct kiln_device_info {
  uint32_t struct_size;
  int32_t index;
  const char* backend;
  const char* name;
  const char* architecture;
} kiln_device_info;

/** Fills in all but `struct_size`. The texts last as long as the handle. */
kiln_status kiln_describe_device(const kiln_device* device, kiln_device_info* info);

/** Wraps your CUstream, cudaStream_t, hipStream_t or cl_command_queue, which must outlive the
 * result. NULL is the default stream, which OpenCL lacks. */
kiln_status kiln_borrow_stream(const kiln_device* device, void* native, kiln_stream** stream);
kiln_status kiln_create_stream(const kiln_device* device, kiln_stream** stream);

/** Queues the work and returns at once. Unless the launch needs a workspace, it takes no lock and
 * allocates nothing. You can capture it into a CUDA graph of your own. */
kiln_status kiln_run(const kiln_stream* stream, const kiln_launch* launch);
kiln_status kiln_synchronize(const kiln_stream* stream);

/* Device memory */

/** A row-major matrix in device memory or, for Cholesky, a batch of them. A launch keeps memory
 * from kiln_allocate alive, but your own must last until the launches that use it have run. To take
 * part of a matrix, copy the struct and change its `offset`, `rows` and `columns`.
 *
 * For one matrix, leave `count` and `stride` out. A batch that can be empty, such as a rank's
 * share, sets both. Since C cannot tell a `count` of 0 from one that is left out, the rest of the
 * call decides what it means:
 *
 * - If `stride` is positive, as kiln_allocate sets it for any batch, or if Cholesky's `status` has
 *   no columns, there are no matrices, and nothing is read or written.
 * - If a solve's `x` has no stride, and is in memory of your own with room for two such matrices,
 *   and the plan's `batch` is not 1, the call is refused: set `count` to 1, or set `stride`.
 * - Otherwise there is one matrix. */
typedef struct kiln_matrix {
  uint32_t struct_size;
  kiln_dtype dtype;
  void* memory;  /**< A device pointer or a cl_mem. */
  size_t offset; /**< From there to the first element, in bytes. */
  int64_t rows;
  int64_t columns;
  int64_t ld;         /**< From one row to the next, in elements. */
  int64_t count;      /**< The number of matrices in a batch. */
  int64_t stride;     /**< From one matrix of a batch to the next, in elements; 0 for rows * ld. */
  kiln_buffer* owner; /**< NULL unless the memory is from kiln_allocate. */
} kiln_matrix;

/** The stride of a batch that is only read, and in which one matrix serves for all. */
enum { KILN_BROADCAST = -1 };

/** For a program with no device memory of its own. Sets `memory` and `offset`, and `owner`, which
 * you release. An `ld` of 0 becomes one that pads rows to multiples of 128 bytes. For several
 * matrices it becomes `columns`. A batch gets its `stride`. A failure leaves `memory` and `owner`
 * NULL, unless `struct_size` is wrong: then nothing is written. */
kiln_status kiln_allocate(const kiln_device* device, kiln_matrix* matrix);

/** These copy between a matrix or batch and a densely packed host array of `bytes`, after the
 * stream's earlier work, and return when the copy is complete. */
kiln_status kiln_upload(const kiln_stream* stream, const kiln_matrix* to, const void* from,
                        size_t bytes);
kiln_status kiln_download(const kiln_stream* stream, void* to, size_t bytes,
                          const kiln_matrix* from);

/* Plans
 *
 * Planning chooses, compiles and loads kernels, for any size and alignment. Binding checks the
 * operands and compiles nothing, except for a reduction of a shape far from its plan's. */

typedef int32_t kiln_tune;
enum {
  KILN_TUNE_STORED = 0, /**< The tuning store's choice, or else as KILN_TUNE_MODEL. */
  KILN_TUNE_MODEL = 1,  /**< The first candidate that suits. Nothing is timed or looked up. */
  KILN_TUNE_CACHED = 2, /**< The tuning store's choice, or else as KILN_TUNE_FRESH. */
  KILN_TUNE_FRESH = 3   /**< Check and time every candidate, and store the fastest. */
};

/** NULL in place of the options is as if all were 0. */
typedef struct kiln_plan_options {
  uint32_t struct_size;
  kiln_tune tune;
  size_t alignment;    /**< Expected of addresses and row strides, in bytes; 0 for 128. */
  const char* variant; /**< Pins another plan's choice, or a family of kernels; or NULL. */
} kiln_plan_options;

/** Where a plan's choice came from. */
typedef int32_t kiln_origin;
enum {
  KILN_ORIGIN_PINNED = 0,
  KILN_ORIGIN_STORED = 1,
  KILN_ORIGIN_TUNED = 2,
  KILN_ORIGIN_MODEL = 3
};

typedef struct kiln_plan_info {
  uint32_t struct_size;
  kiln_origin origin;
  const char* variant;     /**< The choice, as kiln_plan_options takes it. */
  const char* explanation; /**< For people: what was chosen, what lost, and why. */
} kiln_plan_info;

/** Fills in all but `struct_size`. The texts last as long as the handle. */
kiln_status kiln_describe_plan(const kiln_plan* plan, kiln_plan_info* info);

/* Matmul: C = alpha * (a[0]*b[0] + a[1]*b[1] + ...) + beta * C, with up to 8 terms */

/** A small constant matrix on the host. Its zeros cost nothing. */
typedef struct kiln_operator {
  uint32_t struct_size;
  kiln_dtype dtype; /**< Of `values`: f64 or f32, whatever the product's. */
  const void* values;
  int64_t rows;
  int64_t columns;
  int64_t ld;           /**< From one row to the next, or one column, in elements. */
  int64_t column_major; /**< 1 for a Fortran array. */
} kiln_operator;

typedef struct kiln_matmul {
  uint32_t struct_size;
  kiln_dtype dtype;
  size_t terms;
  const kiln_operator* a; /**< One for each term. */
  int64_t columns;        /**< The n to choose for; 0 for one that fills the device. */
} kiln_matmul;

kiln_status kiln_plan_matmul(const kiln_device* device, const kiln_matmul* matmul, double alpha,
                             double beta, const kiln_plan_options* options, kiln_plan** plan);
kiln_status kiln_bind_matmul(const kiln_plan* plan, size_t terms, const kiln_matrix* b,
                             const kiln_matrix* c, kiln_launch** launch);

/* The same product on arrays in any strides, with factors that can come at bind */

/** A is applied along the last axis. Each place along the others is a column, and those axes are
 * the same in B and C. So an array of (elements, nodes) has just that shape, and a row-major k x n
 * matrix has the shape {n, k} and the strides {1, ld}. */
typedef struct kiln_view {
  uint32_t struct_size;
  uint32_t axes;
  kiln_matrix matrix; /**< Any that spans all of the array's memory. */
  int64_t shape[8];
  int64_t strides[8]; /**< In values. Those of a B may be zero, and any may be negative. */
  int64_t origin;     /**< From the matrix's first value to the array's. */
} kiln_view;

typedef struct kiln_product {
  uint32_t struct_size;
  kiln_dtype dtype;
  size_t terms;
  const kiln_operator* a;
  /** NULL, or for each term how many of `a` in turn make up its Kronecker product, the slowest
   * first. It is then applied factor by factor. */
  const size_t* factors;
  size_t scalars; /**< 1 if alpha comes at bind, and 2 if beta does too. */
} kiln_product;

/** Chooses for the size and, unless the options give one, the alignment of these views. The plan
 * serves any others that lie in the same way. */
kiln_status kiln_plan_product(const kiln_device* device, const kiln_product* product, double alpha,
                              double beta, const kiln_view* b, const kiln_view* c,
                              const kiln_plan_options* options, kiln_plan** plan);
kiln_status kiln_bind_product(const kiln_plan* plan, size_t terms, const kiln_view* b,
                              const kiln_view* c, size_t scalar_count, const double* scalars,
                              kiln_launch** launch);

/* Reductions of each row of a matrix to one value, or of all its elements */

typedef int32_t kiln_reduction;
enum {
  KILN_REDUCE_SUM = 0,
  KILN_REDUCE_MIN = 1,
  KILN_REDUCE_MAX = 2,
  KILN_REDUCE_MAX_ABS = 3,
  KILN_REDUCE_SUM_SQUARES = 4,
  KILN_REDUCE_DOT = 5,       /**< sum(x * y) */
  KILN_REDUCE_ERROR_NORM = 6 /**< sum((x / (atol + rtol * |y|))^2) */
};

typedef struct kiln_reduce {
  uint32_t struct_size;
  kiln_dtype dtype; /**< Of the inputs. The result is f64 for f64, and otherwise f32. */
  kiln_reduction op;
  int32_t all;  /**< 1 for one value in all, and not one for each row. */
  int64_t rows; /**< The shape to choose for; 0 for a size that fills the device. */
  int64_t columns;
} kiln_reduce;

kiln_status kiln_plan_reduce(const kiln_device* device, const kiln_reduce* reduce,
                             const kiln_plan_options* options, kiln_plan** plan);
/** `result` is one row or one column. `y` is NULL but for a dot product or an error norm, and
 * `tolerances`, which holds atol and rtol, is NULL but for an error norm. */
kiln_status kiln_bind_reduce(const kiln_plan* plan, const kiln_matrix* x, const kiln_matrix* y,
                             const double* tolerances, const kiln_matrix* result,
                             kiln_launch** launch);

/** The same along any axes of views. The result has the inputs' shape, but a length of 1 along the
 * reduced axes. `term` is NULL, or a function of single values that is reduced in place of x: its
 * arrays are the inputs. The plan takes its shape and alignment from these views, and serves any
 * others that lie in the same way. The scalars are the term's, or atol and rtol. */
kiln_status kiln_plan_reduce_views(const kiln_device* device, const kiln_reduce* reduce,
                                   const kiln_function* term, size_t count, const kiln_view* inputs,
                                   const kiln_view* result, const kiln_plan_options* options,
                                   kiln_plan** plan);
kiln_status kiln_bind_reduce_views(const kiln_plan* plan, size_t count, const kiln_view* inputs,
                                   const kiln_view* result, size_t scalar_count,
                                   const double* scalars, kiln_launch** launch);

/* Cholesky factors, A = L * L^T, and solves, for each matrix of a batch */

typedef int64_t kiln_cholesky_step;
enum {
  KILN_CHOLESKY_FACTOR = 0,       /**< From a to l and status. */
  KILN_CHOLESKY_SOLVE = 1,        /**< From l and b to the x of L * L^T * X = B. */
  KILN_CHOLESKY_FACTOR_SOLVE = 2, /**< Both, in one kernel. */
  KILN_CHOLESKY_SOLVE_LOWER = 3,  /**< From l and b to the x of L * X = B. */
  KILN_CHOLESKY_SOLVE_UPPER = 4   /**< From l and b to the x of L^T * X = B. */
};

typedef struct kiln_cholesky {
  uint32_t struct_size;
  kiln_dtype dtype;
  int64_t order;
  kiln_cholesky_step step;
  int64_t right_hand_sides; /**< The columns of B and X; 0 for 1. */
  int64_t batch;            /**< The number of matrices to choose for; 0 to fill the device. */
  double min_pivot;         /**< Unless it is 0, a smaller pivot is raised to it. */
} kiln_cholesky;

kiln_status kiln_plan_cholesky(const kiln_device* device, const kiln_cholesky* cholesky,
                               const kiln_plan_options* options, kiln_plan** plan);
/** An operand that the step does not use is NULL. Of A and L only the lower triangle is touched. To
 * work in place, pass one batch as `a` and `l`, or as `b` and `x`. `status` is one row of i32: for
 * each matrix 0, or the position, from 1, of the first pivot that is not positive. A status with no
 * columns makes the batch empty. A solve has no status, so an `x` that is part of a larger
 * allocation of yours needs its `count` or its `stride`, unless the plan's `batch` is 1. */
kiln_status kiln_bind_cholesky(const kiln_plan* plan, const kiln_matrix* a, const kiln_matrix* l,
                               const kiln_matrix* b, const kiln_matrix* x,
                               const kiln_matrix* status, kiln_launch** launch);

/** The same with any batch axes. `operands` has those that the step uses, in the order above. Each
 * is (batch axes..., rows, columns) with row-major matrices, and the status has the batch axes
 * alone. An input that has none serves the whole batch. The plan takes its order, right-hand sides
 * and batch from these views, and serves any others that lie in the same way.
 *
 * To give each matrix its own order, end the operands with the status, whatever the step, and then
 * the orders: i32, with the batch axes alone. An order that is negative, or more than the views
 * have room for, makes that matrix's status -1. */
kiln_status kiln_plan_cholesky_views(const kiln_device* device, const kiln_cholesky* cholesky,
                                     size_t count, const kiln_view* operands,
                                     const kiln_plan_options* options, kiln_plan** plan);
kiln_status kiln_bind_cholesky_views(const kiln_plan* plan, size_t count, const kiln_view* operands,
                                     kiln_launch** launch);

/* Element functions: all the work of an element, traced in Python or C++ and saved as text */

/** The message for a damaged text gives its line. */
kiln_status kiln_load_function(const char* text, size_t bytes, kiln_function** function);
kiln_status kiln_read_function(const char* path, kiln_function** function);

typedef struct kiln_function_info {
  uint32_t struct_size;
  const char* name;
  size_t arguments; /**< Arrays and scalars. */
  size_t results;
} kiln_function_info;

/** An argument or a result, for one element. */
typedef struct kiln_port_info {
  uint32_t struct_size;
  int32_t is_scalar; /**< 1 for one number that all elements share. */
  const char* name;
  size_t axes;
  int64_t shape[7]; /**< Components, then points. */
} kiln_port_info;

/** These fill in all but `struct_size`. The texts last as long as the handle. Ports count from 0,
 * through the arguments and then the results. */
kiln_status kiln_describe_function(const kiln_function* function, kiln_function_info* info);
kiln_status kiln_describe_port(const kiln_function* function, size_t port, kiln_port_info* info);

/** Which entry of a vector each point of each element is. A negative index reads 0 and writes
 * nothing. */
typedef struct kiln_index {
  uint32_t struct_size;
  uint32_t value_bytes; /**< 4 for int32_t, or 8 for int64_t. */
  const void* values;   /**< On the host, with a row of `points` for each element. */
  int64_t elements;
  int64_t points;
  int64_t size;   /**< The entries of the vector. */
  int32_t base;   /**< The index of the first entry: 0, or 1 as in Fortran. */
  int32_t atomic; /**< 1 to sum faster, in any order. With 0, every run gives the same bits. */
} kiln_index;

/** Checks and copies the index. The result serves any device. */
kiln_status kiln_create_restriction(const kiln_index* index, kiln_restriction** restriction);

/** How an array lies in its matrix. An element's entries are in C order. */
typedef int32_t kiln_layout;
enum {
  KILN_LAYOUT_PACKED = 0,      /**< A row for each element. */
  KILN_LAYOUT_INTERLEAVED = 1, /**< A column for each element. */
  KILN_LAYOUT_STRIDED = 2,     /**< Anywhere within the matrix, by `strides` and `origin`. */
  KILN_LAYOUT_SHARED = 3,      /**< One row, which all elements read. */
  KILN_LAYOUT_BLOCKED = 4 /**< Strided, with element e at e / block * block_stride + e % block. */
};

/** An array of (elements, components..., points). Its shape for one element is the function's.
 *
 * With a restriction, the matrix holds vectors: a row for each component or, if it is interleaved,
 * a column. An argument is gathered from them, and a result is summed into them from 0.
 *
 * No result may overlap another array. To work in place, plan with the result's `overwrites` set,
 * and then bind one matrix as both. Neither may be restricted. */
typedef struct kiln_array {
  uint32_t struct_size;
  kiln_layout layout;
  kiln_matrix matrix;
  const kiln_restriction* restriction; /**< Or NULL. */
  int64_t strides[8]; /**< For each axis, in values. If it is blocked, the first is 1. */
  int64_t origin;     /**< From the matrix's first value to the array's. */
  int64_t block;
  int64_t block_stride;
  /** For a result: the array, counted from 1, that it may be bound as; or 0. */
  int64_t overwrites;
} kiln_array;

typedef struct kiln_per_element {
  uint32_t struct_size;
  kiln_dtype dtype;
  const kiln_function* function;
  int64_t elements; /**< The number to choose for; 0 for one that fills the device. */
} kiln_per_element;

/** `arrays` has the arguments that are no scalars, and then the results. A plan compiles in each
 * one's layout and block, and whether it has a restriction, and an atomic one. It needs no memory,
 * and serves any number of elements, any strides and any such restriction. */
kiln_status kiln_plan_per_element(const kiln_device* device, const kiln_per_element* work,
                                  size_t count, const kiln_array* arrays,
                                  const kiln_plan_options* options, kiln_plan** plan);
/** A result may overlap another array only as its plan's `overwrites` allows. */
kiln_status kiln_bind_per_element(const kiln_plan* plan, int64_t elements, size_t count,
                                  const kiln_array* arrays, size_t scalar_count,
                                  const double* scalars, kiln_launch** launch);

/* Your own kernels */

/** Compiles source in the backend's language, through the cache. A fault's message has the log. */
kiln_status kiln_compile(const kiln_device* device, const char* source, kiln_module** module);
/** Loads a binary for this device or, on NVIDIA, PTX. */
kiln_status kiln_load(const kiln_device* device, const void* code, size_t bytes,
                      kiln_module** module);

typedef struct kiln_launch_config {
  uint32_t struct_size;
  uint32_t grid[3];         /**< In blocks. Give all three sides: {8, 1, 1}. */
  uint32_t block[3];        /**< In threads. */
  uint32_t cluster[3];      /**< In blocks; all 0 for no clusters. */
  uint32_t shared_bytes;    /**< Dynamic shared memory for each block. */
  int32_t cooperative;      /**< 1 to have all blocks run at once. */
  int32_t dependent_launch; /**< 1 to let it start early; it must then run griddepcontrol.wait. */
} kiln_launch_config;

/** Fills one parameter of a kernel: with a value, which is not converted, or with a pointer. */
typedef struct kiln_argument {
  uint32_t struct_size;
  uint32_t size; /**< Of the value, in bytes. */
  const void* value;
  const kiln_matrix* matrix;
} kiln_argument;

/** `name` is the kernel's in the binary: declare a CUDA or HIP kernel extern "C". */
kiln_status kiln_bind_kernel(const kiln_module* module, const char* name,
                             const kiln_launch_config* config, size_t count,
                             const kiln_argument* arguments, kiln_launch** launch);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
