! A saved element function from Fortran: a bar's stiffness, gathered and summed over its elements.
! Run it in the checkout.
program stiffness
  use kiln
  implicit none

  integer, parameter :: elements = 1000, nodes = 2 * elements + 1
  integer :: index(3, elements), e, i
  real(c_double) :: u(nodes), w(2, elements), v(nodes)
  type(c_ptr) :: device, stream, work, mesh, plan, step
  type(kiln_array) :: arrays(3)

  index = reshape([((2 * e + i, i = -1, 1), e = 1, elements)], shape(index))
  u = [(i**2, i = 1, nodes)]
  w = 1

  call kiln_check(kiln_open("auto", kiln_f64, device))
  call kiln_check(kiln_create_stream(device, stream))

  call kiln_check(kiln_read_function("examples/stiffness.kiln", work))
  call kiln_check(kiln_create_restriction(index, nodes, mesh))
  arrays(1) = kiln_array(matrix=kiln_matrix(rows=1, columns=nodes), restriction=mesh)  ! u
  arrays(2) = kiln_array(matrix=kiln_matrix(rows=elements, columns=2))                 ! w
  arrays(3) = arrays(1)                                                                ! v
  call kiln_check(kiln_plan_per_element(device, kiln_per_element(function=work), &
                                        3_c_size_t, arrays, plan=plan))

  do i = 1, 3
    call kiln_check(kiln_allocate(device, arrays(i)%matrix))
  end do
  call kiln_check(kiln_upload(stream, arrays(1)%matrix, u))
  call kiln_check(kiln_upload(stream, arrays(2)%matrix, w))
  call kiln_check(kiln_bind_per_element(plan, int(elements, c_int64_t), 3_c_size_t, arrays, &
                                        1_c_size_t, [0.5d0], step))
  call kiln_check(kiln_run(stream, step))
  call kiln_check(kiln_download(stream, v, arrays(3)%matrix))

  i = count(v(2:nodes - 1) /= -1)  ! The second difference of a square is 2.
  print "(i0, ' of ', i0, ' inner nodes are wrong')", i, nodes - 2
  if (i /= 0) error stop 1
end program
