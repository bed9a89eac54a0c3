! A product from Fortran, through the C API. The module declares the part of kiln.h that it needs.
module kiln
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int32_t), parameter :: kiln_f64 = 0

  type, bind(C) :: kiln_operator
    integer(c_int32_t) :: struct_size = 48, dtype = kiln_f64
    type(c_ptr) :: values
    integer(c_int64_t) :: rows, columns, ld, column_major = 1
  end type

  type, bind(C) :: kiln_matmul
    integer(c_int32_t) :: struct_size = 32, dtype = kiln_f64
    integer(c_size_t) :: terms = 1
    type(c_ptr) :: a
    integer(c_int64_t) :: columns = 0
  end type

  type, bind(C) :: kiln_matrix
    integer(c_int32_t) :: struct_size = 72, dtype = kiln_f64
    type(c_ptr) :: memory = c_null_ptr
    integer(c_size_t) :: offset = 0
    integer(c_int64_t) :: rows, columns, ld = 0, count = 0, stride = 0
    type(c_ptr) :: owner = c_null_ptr
  end type

  interface
    integer(c_int32_t) function kiln_open(name, dtype, device) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int32_t), value :: dtype
      type(c_ptr), intent(out) :: device
    end function

    integer(c_int32_t) function kiln_create_stream(device, stream) bind(C)
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int32_t) function kiln_plan_matmul(device, product, alpha, beta, options, plan) bind(C)
      import
      type(c_ptr), value :: device, options
      type(kiln_matmul), intent(in) :: product
      real(c_double), value :: alpha, beta
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function kiln_allocate(device, matrix) bind(C)
      import
      type(c_ptr), value :: device
      type(kiln_matrix), intent(inout) :: matrix
    end function

    integer(c_int32_t) function kiln_upload(stream, to, from, bytes) bind(C)
      import
      type(c_ptr), value :: stream
      type(kiln_matrix), intent(in) :: to
      real(c_double), intent(in) :: from(*)
      integer(c_size_t), value :: bytes
    end function

    integer(c_int32_t) function kiln_download(stream, to, bytes, from) bind(C)
      import
      type(c_ptr), value :: stream
      real(c_double), intent(out) :: to(*)
      integer(c_size_t), value :: bytes
      type(kiln_matrix), intent(in) :: from
    end function

    integer(c_int32_t) function kiln_bind_matmul(plan, terms, b, c, launch) bind(C)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: terms
      type(kiln_matrix), intent(in) :: b(*), c
      type(c_ptr), intent(out) :: launch
    end function

    integer(c_int32_t) function kiln_run(stream, launch) bind(C)
      import
      type(c_ptr), value :: stream, launch
    end function

    type(c_ptr) function kiln_last_error() bind(C)
      import
    end function

    integer(c_int) function puts(text) bind(C)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine check(status)
    integer(c_int32_t), intent(in) :: status
    integer(c_int) :: ignored
    if (status == 0) return
    ignored = puts(kiln_last_error())
    error stop 1
  end subroutine
end module

program product
  use kiln
  implicit none

  integer, parameter :: m = 2, k = 3, n = 1000
  real(c_double), target :: a(m, k) = reshape([1, 0, 2, 0, 0, 3], [m, k])
  real(c_double) :: u(n, k), f(n, m)
  type(kiln_operator), target :: term
  type(kiln_matrix) :: b, c
  type(c_ptr) :: device, stream, plan, step
  integer :: i

  call check(kiln_open("auto" // c_null_char, kiln_f64, device))
  call check(kiln_create_stream(device, stream))

  term = kiln_operator(values=c_loc(a), rows=m, columns=k, ld=m)
  call check(kiln_plan_matmul(device, kiln_matmul(a=c_loc(term)), 1d0, 0d0, c_null_ptr, plan))

  u = reshape([(i, i = 1, n * k)], [n, k])
  b = kiln_matrix(rows=k, columns=n)
  c = kiln_matrix(rows=m, columns=n)
  call check(kiln_allocate(device, b))
  call check(kiln_allocate(device, c))
  call check(kiln_upload(stream, b, u, c_sizeof(u)))

  call check(kiln_bind_matmul(plan, 1_c_size_t, [b], c, step))
  call check(kiln_run(stream, step))
  call check(kiln_download(stream, f, c_sizeof(f), c))

  i = count(f /= matmul(u, transpose(a)))
  print "(i0, ' of ', i0, ' elements are wrong')", i, m * n
  if (i /= 0) error stop 1
end program
