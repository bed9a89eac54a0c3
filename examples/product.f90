! A product from Fortran: plan once, bind once, run often.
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

  call kiln_check(kiln_open("auto", kiln_f64, device))
  call kiln_check(kiln_create_stream(device, stream))

  term = kiln_operator(values=c_loc(a), rows=m, columns=k, ld=m)
  call kiln_check(kiln_plan_matmul(device, kiln_matmul(a=c_loc(term)), 1d0, 0d0, plan=plan))

  u = reshape([(i, i = 1, n * k)], [n, k])
  b = kiln_matrix(rows=k, columns=n)
  c = kiln_matrix(rows=m, columns=n)
  call kiln_check(kiln_allocate(device, b))
  call kiln_check(kiln_allocate(device, c))
  call kiln_check(kiln_upload(stream, b, u))

  call kiln_check(kiln_bind_matmul(plan, 1_c_size_t, [b], c, step))
  call kiln_check(kiln_run(stream, step))
  call kiln_check(kiln_download(stream, f, c))

  i = count(f /= matmul(u, transpose(a)))
  print "(i0, ' of ', i0, ' elements are wrong')", i, m * n
  if (i /= 0) error stop 1
end program
