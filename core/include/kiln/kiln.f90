! kiln from Fortran 2018. Compile this file with your program, and link libkiln.
!
! It has all of kiln.h under the same names, and kiln.h is the reference. Beyond that:
!
! - A handle is a type(c_ptr), and what C lets be NULL is an optional argument.
! - Each type knows its struct_size, and its dtype starts as kiln_f64. An operator is column-major,
!   and an index counts from 1.
! - Names, paths and texts are Fortran strings, and kiln_error() is the latest message as one.
!   Trailing blanks do not count, and kiln_string(text) converts a text that kiln gives out.
!   Within a type, a text is still the c_loc of characters that end in c_null_char.
! - kiln_upload and kiln_download also take an f64, f32 or i32 array of any rank, and check its
!   size.
! - kiln_create_restriction also takes index(points, elements), of 32-bit or 64-bit integers, and
!   an optional `atomic`. It refuses an index of 0, which usually means that it counts from 0.
!
! An array u(n, k) is a matrix of k rows and n columns. So u(points, components, elements) is packed,
! with a row for each element. A port's shape and an array's strides keep C's order, and ports
! count from 0.
module kiln
  use, intrinsic :: iso_c_binding
  implicit none
  private :: terminated, open_named, adopt_named, load_text, read_path, compile_text, bind_named
  private :: upload_f64, upload_f32, upload_i32, download_f64, download_f32, download_i32
  private :: restrict_i32, restrict_i64, index_of

  integer(c_int32_t), parameter :: kiln_ok = 0, kiln_invalid_argument = 1, kiln_unsupported = 2, &
    kiln_unavailable = 3, kiln_out_of_memory = 4, kiln_failed = 5
  integer(c_int32_t), parameter :: kiln_f64 = 0, kiln_f32 = 1, kiln_f16 = 2, kiln_bf16 = 3, &
    kiln_i32 = 4
  integer(c_int64_t), parameter :: kiln_broadcast = -1
  integer(c_int32_t), parameter :: kiln_tune_stored = 0, kiln_tune_model = 1, &
    kiln_tune_cached = 2, kiln_tune_fresh = 3
  integer(c_int32_t), parameter :: kiln_origin_pinned = 0, kiln_origin_stored = 1, &
    kiln_origin_tuned = 2, kiln_origin_model = 3
  integer(c_int32_t), parameter :: kiln_reduce_sum = 0, kiln_reduce_min = 1, kiln_reduce_max = 2, &
    kiln_reduce_max_abs = 3, kiln_reduce_sum_squares = 4, kiln_reduce_dot = 5, &
    kiln_reduce_error_norm = 6
  integer(c_int64_t), parameter :: kiln_cholesky_factor = 0, kiln_cholesky_solve = 1, &
    kiln_cholesky_factor_solve = 2, kiln_cholesky_solve_lower = 3, kiln_cholesky_solve_upper = 4
  integer(c_int32_t), parameter :: kiln_layout_packed = 0, kiln_layout_interleaved = 1, &
    kiln_layout_strided = 2, kiln_layout_shared = 3, kiln_layout_blocked = 4

  type, bind(C) :: kiln_device_info
    integer(c_int32_t) :: struct_size = 32, index = 0
    type(c_ptr) :: backend = c_null_ptr, name = c_null_ptr, architecture = c_null_ptr
  end type

  type, bind(C) :: kiln_matrix
    integer(c_int32_t) :: struct_size = 72, dtype = kiln_f64
    type(c_ptr) :: memory = c_null_ptr
    integer(c_size_t) :: offset = 0
    integer(c_int64_t) :: rows = 0, columns = 0, ld = 0, count = 0, stride = 0
    type(c_ptr) :: owner = c_null_ptr
  end type

  type, bind(C) :: kiln_plan_options
    integer(c_int32_t) :: struct_size = 24, tune = kiln_tune_stored
    integer(c_size_t) :: alignment = 0
    type(c_ptr) :: variant = c_null_ptr
  end type

  type, bind(C) :: kiln_plan_info
    integer(c_int32_t) :: struct_size = 24, origin = 0
    type(c_ptr) :: variant = c_null_ptr, explanation = c_null_ptr
  end type

  type, bind(C) :: kiln_operator
    integer(c_int32_t) :: struct_size = 48, dtype = kiln_f64
    type(c_ptr) :: values = c_null_ptr
    integer(c_int64_t) :: rows = 0, columns = 0, ld = 0, column_major = 1
  end type

  type, bind(C) :: kiln_matmul
    integer(c_int32_t) :: struct_size = 32, dtype = kiln_f64
    integer(c_size_t) :: terms = 1
    type(c_ptr) :: a = c_null_ptr
    integer(c_int64_t) :: columns = 0
  end type

  type, bind(C) :: kiln_view
    integer(c_int32_t) :: struct_size = 216, axes = 0
    type(kiln_matrix) :: matrix = kiln_matrix()
    integer(c_int64_t) :: shape(8) = 0, strides(8) = 0, origin = 0
  end type

  type, bind(C) :: kiln_product
    integer(c_int32_t) :: struct_size = 40, dtype = kiln_f64
    integer(c_size_t) :: terms = 1
    type(c_ptr) :: a = c_null_ptr, factors = c_null_ptr
    integer(c_size_t) :: scalars = 0
  end type

  type, bind(C) :: kiln_reduce
    integer(c_int32_t) :: struct_size = 32, dtype = kiln_f64, op = kiln_reduce_sum, all = 0
    integer(c_int64_t) :: rows = 0, columns = 0
  end type

  type, bind(C) :: kiln_cholesky
    integer(c_int32_t) :: struct_size = 48, dtype = kiln_f64
    integer(c_int64_t) :: order = 0, step = kiln_cholesky_factor, right_hand_sides = 0, batch = 0
    real(c_double) :: min_pivot = 0
  end type

  type, bind(C) :: kiln_function_info
    integer(c_int32_t) :: struct_size = 32
    type(c_ptr) :: name = c_null_ptr
    integer(c_size_t) :: arguments = 0, results = 0
  end type

  type, bind(C) :: kiln_port_info
    integer(c_int32_t) :: struct_size = 80, is_scalar = 0
    type(c_ptr) :: name = c_null_ptr
    integer(c_size_t) :: axes = 0
    integer(c_int64_t) :: shape(7) = 0
  end type

  type, bind(C) :: kiln_index
    integer(c_int32_t) :: struct_size = 48, value_bytes = 4
    type(c_ptr) :: values = c_null_ptr
    integer(c_int64_t) :: elements = 0, points = 0, size = 0
    integer(c_int32_t) :: base = 1, atomic = 0
  end type

  type, bind(C) :: kiln_array
    integer(c_int32_t) :: struct_size = 184, layout = kiln_layout_packed
    type(kiln_matrix) :: matrix = kiln_matrix()
    type(c_ptr) :: restriction = c_null_ptr
    integer(c_int64_t) :: strides(8) = 0, origin = 0, block = 0, block_stride = 0, overwrites = 0
  end type

  type, bind(C) :: kiln_per_element
    integer(c_int32_t) :: struct_size = 24, dtype = kiln_f64
    type(c_ptr) :: function = c_null_ptr
    integer(c_int64_t) :: elements = 0
  end type

  type, bind(C) :: kiln_launch_config
    integer(c_int32_t) :: struct_size = 52, grid(3) = 1, block(3) = 1, cluster(3) = 0
    integer(c_int32_t) :: shared_bytes = 0, cooperative = 0, dependent_launch = 0
  end type

  type, bind(C) :: kiln_argument
    integer(c_int32_t) :: struct_size = 24, size = 0
    type(c_ptr) :: value = c_null_ptr, matrix = c_null_ptr
  end type

  interface
    type(c_ptr) function kiln_version() bind(C)
      import
    end function

    type(c_ptr) function kiln_last_error() bind(C)
      import
    end function

    integer(c_int32_t) function kiln_release(handle) bind(C)
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int32_t) function kiln_describe_device(device, info) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_device_info), intent(inout) :: info
    end function

    integer(c_int32_t) function kiln_borrow_stream(device, native, stream) bind(C)
      import
      type(c_ptr), value :: device, native
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int32_t) function kiln_create_stream(device, stream) bind(C)
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int32_t) function kiln_run(stream, launch) bind(C)
      import
      type(c_ptr), value :: stream, launch
    end function

    integer(c_int32_t) function kiln_synchronize(stream) bind(C)
      import
      type(c_ptr), value :: stream
    end function

    integer(c_int32_t) function kiln_allocate(device, matrix) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_matrix), intent(inout) :: matrix
    end function

    integer(c_int32_t) function kiln_describe_plan(plan, info) bind(C)
      import
      type(c_ptr), value :: plan
      type(kiln_plan_info), intent(inout) :: info
    end function

    integer(c_int32_t) function kiln_plan_matmul(device, matmul, alpha, beta, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_matmul), intent(in) :: matmul
      real(c_double), value :: alpha, beta
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_matmul(plan, terms, b, c, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: terms
      type(kiln_matrix), intent(in) :: b(*), c
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_plan_product( &
        device, product, alpha, beta, b, c, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_product), intent(in) :: product
      real(c_double), value :: alpha, beta
      type(kiln_view), intent(in) :: b(*), c
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_product( &
        plan, terms, b, c, scalar_count, scalars, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: terms, scalar_count
      type(kiln_view), intent(in) :: b(*), c
      real(c_double), intent(in), optional :: scalars(*)
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_plan_reduce(device, reduce, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_reduce), intent(in) :: reduce
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_reduce(plan, x, y, tolerances, result, launch) bind(C)
      import
      type(c_ptr), value :: plan
      type(kiln_matrix), intent(in) :: x, result
      type(kiln_matrix), intent(in), optional :: y
      real(c_double), intent(in), optional :: tolerances(2)
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_plan_reduce_views( &
        device, reduce, term, count, inputs, result, options, plan) bind(C)
      import
      type(c_ptr), value :: device, term
      type(kiln_reduce), intent(in) :: reduce
      integer(c_size_t), value :: count
      type(kiln_view), intent(in) :: inputs(*), result
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_reduce_views( &
        plan, count, inputs, result, scalar_count, scalars, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: count, scalar_count
      type(kiln_view), intent(in) :: inputs(*), result
      real(c_double), intent(in), optional :: scalars(*)
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_plan_cholesky(device, cholesky, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_cholesky), intent(in) :: cholesky
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_cholesky(plan, a, l, b, x, status, launch) bind(C)
      import
      type(c_ptr), value :: plan
      type(kiln_matrix), intent(in), optional :: a, l, b, x, status
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_plan_cholesky_views( &
        device, cholesky, count, operands, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_cholesky), intent(in) :: cholesky
      integer(c_size_t), value :: count
      type(kiln_view), intent(in) :: operands(*)
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_cholesky_views(plan, count, operands, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: count
      type(kiln_view), intent(in) :: operands(*)
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_describe_function(function, info) bind(C)
      import
      type(c_ptr), value :: function
      type(kiln_function_info), intent(inout) :: info
    end function

    integer(c_int32_t) function kiln_describe_port(function, port, info) bind(C)
      import
      type(c_ptr), value :: function
      integer(c_size_t), value :: port
      type(kiln_port_info), intent(inout) :: info
    end function

    integer(c_int32_t) function kiln_plan_per_element( &
        device, work, count, arrays, options, plan) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_per_element), intent(in) :: work
      integer(c_size_t), value :: count
      type(kiln_array), intent(in) :: arrays(*)
      type(kiln_plan_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_bind_per_element( &
        plan, elements, count, arrays, scalar_count, scalars, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: elements
      integer(c_size_t), value :: count, scalar_count
      type(kiln_array), intent(in) :: arrays(*)
      real(c_double), intent(in), optional :: scalars(*)
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_load(device, code, bytes, module) bind(C)
      import
      type(c_ptr), value :: device, code
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: module
    end function
  end interface

  ! Each of these is the function of kiln.h, and forms of it for Fortran's strings or arrays.

  interface kiln_open
    integer(c_int32_t) function kiln_open(name, dtype, device) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int32_t), value :: dtype
      type(c_ptr), intent(out) :: device
    end function
    module procedure open_named
  end interface

  interface kiln_adopt
    integer(c_int32_t) function kiln_adopt(backend, context, device_id, device) bind(C)
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_ptr), value :: context, device_id
      type(c_ptr), intent(out) :: device
    end function
    module procedure adopt_named
  end interface

  interface kiln_upload
    integer(c_int32_t) function kiln_upload(stream, to, from, bytes) bind(C)
      import
      type(c_ptr), value :: stream, from
      type(kiln_matrix), intent(in) :: to
      integer(c_size_t), value :: bytes
    end function
    module procedure upload_f64, upload_f32, upload_i32
  end interface

  interface kiln_download
    integer(c_int32_t) function kiln_download(stream, to, bytes, from) bind(C)
      import
      type(c_ptr), value :: stream, to
      integer(c_size_t), value :: bytes
      type(kiln_matrix), intent(in) :: from
    end function
    module procedure download_f64, download_f32, download_i32
  end interface

  interface kiln_load_function
    integer(c_int32_t) function kiln_load_function(text, bytes, function) bind(C)
      import
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: function
    end function
    module procedure load_text
  end interface

  interface kiln_read_function
    integer(c_int32_t) function kiln_read_function(path, function) bind(C)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: function
    end function
    module procedure read_path
  end interface

  interface kiln_create_restriction
    integer(c_int32_t) function kiln_create_restriction(index, restriction) bind(C)
      import
      type(kiln_index), intent(in) :: index
      type(c_ptr), intent(out) :: restriction
    end function
    module procedure restrict_i32, restrict_i64
  end interface

  interface kiln_compile
    integer(c_int32_t) function kiln_compile(device, source, module) bind(C)
      import
      type(c_ptr), value :: device
      character(kind=c_char), intent(in) :: source(*)
      type(c_ptr), intent(out) :: module
    end function
    module procedure compile_text
  end interface

  interface kiln_bind_kernel
    integer(c_int32_t) function kiln_bind_kernel( &
        module, name, config, count, arguments, launch) bind(C)
      import
      type(c_ptr), value :: module
      character(kind=c_char), intent(in) :: name(*)
      type(kiln_launch_config), intent(in) :: config
      integer(c_size_t), value :: count
      type(kiln_argument), intent(in) :: arguments(*)
      type(c_ptr), intent(out) :: launch
    end function
    module procedure bind_named
  end interface

contains

  ! A text that kiln gave out, such as a plan's explanation.
  function kiln_string(text) result(string)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(text) bind(C)
        import
        type(c_ptr), value :: text
      end function
    end interface
    string = ""
    if (.not. c_associated(text)) return
    call c_f_pointer(text, letters, [strlen(text)])
    string = transfer(letters, repeat(" ", size(letters)))
  end function

  ! Why this thread's latest failed call failed.
  function kiln_error() result(message)
    character(:), allocatable :: message
    message = kiln_string(kiln_last_error())
  end function

  ! Stops the program with kiln's message, unless the status is kiln_ok.
  subroutine kiln_check(status)
    integer(c_int32_t), intent(in) :: status
    character(:), allocatable :: message
    if (status == kiln_ok) return
    message = kiln_error()
    error stop message
  end subroutine

  ! Without the blanks that pad a Fortran string, and with the NUL that ends one of C's.
  pure function terminated(string) result(letters)
    character(*), intent(in) :: string
    character(kind=c_char) :: letters(len_trim(string) + 1)
    letters = transfer(trim(string) // c_null_char, letters)
  end function

  integer(c_int32_t) function open_named(name, dtype, device)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: dtype
    type(c_ptr), intent(out) :: device
    open_named = kiln_open(terminated(name), dtype, device)
  end function

  integer(c_int32_t) function adopt_named(backend, context, device_id, device)
    character(*), intent(in) :: backend
    type(c_ptr), intent(in) :: context, device_id
    type(c_ptr), intent(out) :: device
    adopt_named = kiln_adopt(terminated(backend), context, device_id, device)
  end function

  integer(c_int32_t) function load_text(text, function)
    character(*), intent(in) :: text
    type(c_ptr), intent(out) :: function
    load_text = kiln_load_function(terminated(text), len_trim(text, c_size_t), function)
  end function

  integer(c_int32_t) function read_path(path, function)
    character(*), intent(in) :: path
    type(c_ptr), intent(out) :: function
    read_path = kiln_read_function(terminated(path), function)
  end function

  integer(c_int32_t) function compile_text(device, source, module)
    type(c_ptr), intent(in) :: device
    character(*), intent(in) :: source
    type(c_ptr), intent(out) :: module
    compile_text = kiln_compile(device, terminated(source), module)
  end function

  integer(c_int32_t) function bind_named(module, name, config, count, arguments, launch)
    type(c_ptr), intent(in) :: module
    character(*), intent(in) :: name
    type(kiln_launch_config), intent(in) :: config
    integer(c_size_t), intent(in) :: count
    type(kiln_argument), intent(in) :: arguments(*)
    type(c_ptr), intent(out) :: launch
    bind_named = kiln_bind_kernel(module, terminated(name), config, count, arguments, launch)
  end function

  integer(c_int32_t) function upload_f64(stream, to, from)
    type(c_ptr), intent(in) :: stream
    type(kiln_matrix), intent(in) :: to
    real(c_double), intent(in), contiguous, target :: from(..)
    upload_f64 = kiln_upload(stream, to, c_loc(from), 8 * size(from, kind=c_size_t))
  end function

  integer(c_int32_t) function upload_f32(stream, to, from)
    type(c_ptr), intent(in) :: stream
    type(kiln_matrix), intent(in) :: to
    real(c_float), intent(in), contiguous, target :: from(..)
    upload_f32 = kiln_upload(stream, to, c_loc(from), 4 * size(from, kind=c_size_t))
  end function

  integer(c_int32_t) function upload_i32(stream, to, from)
    type(c_ptr), intent(in) :: stream
    type(kiln_matrix), intent(in) :: to
    integer(c_int32_t), intent(in), contiguous, target :: from(..)
    upload_i32 = kiln_upload(stream, to, c_loc(from), 4 * size(from, kind=c_size_t))
  end function

  integer(c_int32_t) function download_f64(stream, to, from)
    type(c_ptr), intent(in) :: stream
    real(c_double), intent(inout), contiguous, target :: to(..)
    type(kiln_matrix), intent(in) :: from
    download_f64 = kiln_download(stream, c_loc(to), 8 * size(to, kind=c_size_t), from)
  end function

  integer(c_int32_t) function download_f32(stream, to, from)
    type(c_ptr), intent(in) :: stream
    real(c_float), intent(inout), contiguous, target :: to(..)
    type(kiln_matrix), intent(in) :: from
    download_f32 = kiln_download(stream, c_loc(to), 4 * size(to, kind=c_size_t), from)
  end function

  integer(c_int32_t) function download_i32(stream, to, from)
    type(c_ptr), intent(in) :: stream
    integer(c_int32_t), intent(inout), contiguous, target :: to(..)
    type(kiln_matrix), intent(in) :: from
    download_i32 = kiln_download(stream, c_loc(to), 4 * size(to, kind=c_size_t), from)
  end function

  type(kiln_index) function index_of(values, value_bytes, extents, entries, atomic)
    type(c_ptr), intent(in) :: values
    integer, intent(in) :: value_bytes, extents(2), entries
    logical, intent(in), optional :: atomic
    index_of = kiln_index(values=values, value_bytes=value_bytes, points=extents(1), &
                          elements=extents(2), size=entries)
    if (present(atomic)) index_of%atomic = merge(1, 0, atomic)
  end function

  ! index(point, element) is from 1 to `size`, or negative for no entry.
  integer(c_int32_t) function restrict_i32(index, size, restriction, atomic)
    integer(c_int32_t), intent(in), contiguous, target :: index(:, :)
    integer, intent(in) :: size
    type(c_ptr), intent(out) :: restriction
    logical, intent(in), optional :: atomic
    restrict_i32 = kiln_create_restriction(index_of(c_loc(index), 4, shape(index), size, atomic), &
                                           restriction)
  end function

  integer(c_int32_t) function restrict_i64(index, size, restriction, atomic)
    integer(c_int64_t), intent(in), contiguous, target :: index(:, :)
    integer, intent(in) :: size
    type(c_ptr), intent(out) :: restriction
    logical, intent(in), optional :: atomic
    restrict_i64 = kiln_create_restriction(index_of(c_loc(index), 8, shape(index), size, atomic), &
                                           restriction)
  end function
end module
