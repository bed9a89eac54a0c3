! solver_test MIX: every operation through the module, with Fortran's own arrays and strings.
program solver_test
  use kiln
  implicit none

  type(c_ptr) :: device, stream
  character(16) :: name = "auto"  ! Its padding is no part of the name.

  if (kiln_open(name, kiln_f64, device) == kiln_unavailable) then
    print "(2a)", "skipped: ", kiln_error()
    stop 3
  end if
  call kiln_check(kiln_create_stream(device, stream))
  call test_errors()
  call test_element_function()
  call test_matmul()
  call test_reduce()
  call test_cholesky()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine expect_refusal(status, part)
    integer(c_int32_t), intent(in) :: status
    character(*), intent(in) :: part
    call expect(status == kiln_invalid_argument, "not refused: " // part)
    call expect(index(kiln_error(), part) > 0, kiln_error())
  end subroutine

  type(kiln_matrix) function allocated_matrix(rows, columns, dtype) result(matrix)
    integer, intent(in) :: rows, columns, dtype
    matrix = kiln_matrix(rows=rows, columns=columns, dtype=dtype)
    call kiln_check(kiln_allocate(device, matrix))
  end function

  type(kiln_matrix) function matrix_of(rows, columns, values) result(matrix)
    integer, intent(in) :: rows, columns
    real(c_double), intent(in) :: values(columns, rows)
    matrix = allocated_matrix(rows, columns, kiln_f64)
    call kiln_check(kiln_upload(stream, matrix, values))
  end function

  subroutine test_errors()
    type(c_ptr) :: handle
    character, parameter :: line = new_line("")
    call expect(kiln_string(c_null_ptr) == "", "the string of NULL")
    call expect_refusal(kiln_read_function("absent.kiln", handle), "absent.kiln: cannot read it")
    call expect_refusal(kiln_load_function("kiln element function 1" // line // "nome" // line // &
                                           "end", handle), "line 2 of the saved function")
    call expect_refusal(kiln_create_restriction(reshape([1, 2, 0, 3], [2, 2]), 3, handle), &
                        "point 1 of element 2 is 0, but must be from 1 to 3")
    call expect_refusal(kiln_create_restriction(reshape([1_c_int64_t, 4_c_int64_t], [2, 1]), 3, &
                                                handle, atomic=.true.), "point 2 of element 1 is 4")
  end subroutine

  ! u(points, components, elements) is packed, and v(nodes, components) is restricted.
  subroutine test_element_function()
    integer, parameter :: elements = 4, nodes = 8
    integer, parameter :: node(3, elements) = &
      reshape([-1, 1, 2, 2, 3, 4, 4, 5, 1, 8, 4, 6], [3, elements])
    real(c_double), parameter :: nu = 3
    real(c_double) :: u(3, 2, elements), w(nodes), expected(nodes, 2)
    real(c_double), allocatable :: v(:, :)
    character(4096) :: path
    type(c_ptr) :: mix, mesh, plan, launch
    type(kiln_port_info) :: port
    type(kiln_plan_info) :: info
    type(kiln_array) :: arrays(3)
    integer :: e, p, i

    call get_command_argument(1, path)
    call kiln_check(kiln_read_function(path, mix))
    call kiln_check(kiln_describe_port(mix, 3_c_size_t, port))
    call expect(kiln_string(port%name) == "v" .and. all(port%shape(:port%axes) == [2, 3]), "port")

    u = reshape([(i, i = 1, size(u))], shape(u))
    w = [(100 * i, i = 1, nodes)]
    expected = 0
    do e = 1, elements
      do p = 1, 3
        i = node(p, e)
        if (i > 0) expected(i, :) = expected(i, :) + [nu * w(i) * u(p, 2, e), u(p, 1, e) + w(i)]
      end do
    end do

    call kiln_check(kiln_create_restriction(node, nodes, mesh))
    arrays = [kiln_array(matrix=matrix_of(elements, 6, u)), &
              kiln_array(matrix=matrix_of(1, nodes, w), restriction=mesh), &
              kiln_array(matrix=matrix_of(2, nodes, expected + 1), restriction=mesh)]
    call kiln_check(kiln_plan_per_element(device, kiln_per_element(function=mix), 3_c_size_t, &
                                          arrays, kiln_plan_options(tune=kiln_tune_model), plan))
    call kiln_check(kiln_describe_plan(plan, info))
    call expect(index(kiln_string(info%explanation), "scatter") > 0, "the explanation")
    call kiln_check(kiln_bind_per_element(plan, int(elements, c_int64_t), 3_c_size_t, arrays, &
                                          1_c_size_t, [nu], launch))
    call kiln_check(kiln_run(stream, launch))
    allocate(v(nodes, 2))
    call kiln_check(kiln_download(stream, v, arrays(3)%matrix))
    call expect(all(v == expected), "the restricted result")
    call expect_refusal(kiln_download(stream, w, arrays(3)%matrix), "the host array has 64 bytes")
    call kiln_check(kiln_release(launch))
  end subroutine

  subroutine test_matmul()
    real(c_double), target :: a(2, 3) = reshape([1, 0, 2, 0, 0, 3], [2, 3])
    real(c_double) :: u(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), f(2, 2)
    type(kiln_operator), target :: term
    type(kiln_matrix) :: c
    type(c_ptr) :: plan, launch
    term = kiln_operator(values=c_loc(a), rows=2, columns=3, ld=2)
    c = allocated_matrix(2, 2, kiln_f64)
    call kiln_check(kiln_plan_matmul(device, kiln_matmul(a=c_loc(term)), 1d0, 0d0, plan=plan))
    call kiln_check(kiln_bind_matmul(plan, 1_c_size_t, [matrix_of(3, 2, u)], c, launch))
    call kiln_check(kiln_run(stream, launch))
    call kiln_check(kiln_download(stream, f, c))
    call expect(all(f == matmul(u, transpose(a))), "the product")
  end subroutine

  subroutine test_reduce()
    real(c_float) :: values(6) = [1, 2, 3, 4, 5, 6], total
    type(kiln_matrix) :: x, result
    type(c_ptr) :: plan, launch
    x = allocated_matrix(1, 3, kiln_f32)
    result = allocated_matrix(1, 1, kiln_f32)
    call kiln_check(kiln_upload(stream, x, values(::2)))  ! A section with gaps.
    call kiln_check(kiln_plan_reduce(device, kiln_reduce(dtype=kiln_f32, rows=1, columns=3), &
                                     plan=plan))
    call kiln_check(kiln_bind_reduce(plan, x, result=result, launch=launch))
    call kiln_check(kiln_run(stream, launch))
    call kiln_check(kiln_download(stream, total, result))
    call expect(total == 9, "the sum")
  end subroutine

  ! Kiln's lower triangle is the upper one of a Fortran array.
  subroutine test_cholesky()
    real(c_double) :: u(2, 2)
    integer(c_int32_t) :: pivot
    type(kiln_matrix) :: a, status
    type(c_ptr) :: plan, launch
    a = matrix_of(2, 2, [4d0, 0d0, 2d0, 17d0])
    status = allocated_matrix(1, 1, kiln_i32)
    call kiln_check(kiln_plan_cholesky(device, kiln_cholesky(order=2, batch=1), plan=plan))
    call kiln_check(kiln_bind_cholesky(plan, a, a, status=status, launch=launch))
    call kiln_check(kiln_run(stream, launch))
    call kiln_check(kiln_download(stream, u, a))
    call kiln_check(kiln_download(stream, pivot, status))
    call expect(pivot == 0 .and. all(abs(u - reshape([2, 0, 1, 4], [2, 2])) < 1d-14), "the factor")
  end subroutine
end program
