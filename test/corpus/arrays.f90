! RUN: %same -O2 %s | %verdicts %s
! Fortran's kinds of array and of loop.
include '../Inputs/support.f90'
include 'Inputs/data.f90'

module loops
  implicit none
  type :: matrix
    integer :: n
    integer, allocatable :: ptr(:), col(:)
    real(8), allocatable :: val(:)
  end type
  type :: atom
    real(8) :: position, force
    integer, allocatable :: neighbours(:)
  end type
  integer, allocatable :: map(:)
  real(8), allocatable :: field(:)
contains
  subroutine assumed_size(n, ptr, col, val, x, y)
    integer :: n, ptr(*), col(*), r, k
    real(8) :: val(*), x(*), y(*)
    ! EXPECT: Proved
    do r = 1, n
      do k = ptr(r), ptr(r + 1) - 1
        y(r) = y(r) + val(k) * x(col(k))
      end do
    end do
  end subroutine

  subroutine explicit_shape(n, p, x, y)
    integer :: n, p(n), i
    real(8) :: x(n), y(n)
    ! EXPECT: Guarded
    do i = n, 1, -1
      y(p(i)) = y(p(i)) * x(i)
    end do
  end subroutine

  subroutine assumed_shape(ptr, d, val)
    integer :: ptr(:), r, k
    real(8) :: d(:), val(:)
    ! EXPECT: Guarded
    do r = 1, size(ptr) - 1
      do k = ptr(r), ptr(r + 1) - 1
        val(k) = val(k) * d(r)
      end do
    end do
  end subroutine

  subroutine strided_sections(idx, x, y)
    integer :: idx(:), i
    real(8) :: x(:), y(:)
    ! EXPECT: Guarded
    do i = 1, size(idx)
      y(i) = y(i) + x(idx(i))
    end do
  end subroutine

  subroutine other_lower_bounds(n, p, y)
    integer :: n, p(0:n - 1), i
    real(8) :: y(-n:n)
    ! EXPECT: Guarded
    do i = 0, n - 1, 2
      y(-p(i)) = y(-p(i)) + i
    end do
  end subroutine

  subroutine module_allocatables()
    integer :: i
    ! EXPECT: Guarded
    do i = 1, size(map)
      field(map(i)) = field(map(i)) * i
    end do
  end subroutine

  subroutine derived_type(a, x, y)
    type(matrix) :: a
    real(8) :: x(:), y(:), total
    integer :: r, k
    ! EXPECT: Guarded
    do r = 1, a%n
      total = 0
      do k = a%ptr(r), a%ptr(r + 1) - 1
        total = total + a%val(k) * x(a%col(k))
      end do
      y(r) = total
    end do
  end subroutine

  subroutine array_of_records(atoms)
    type(atom) :: atoms(:)
    integer :: i, k
    ! EXPECT: Guarded
    do i = 1, size(atoms)
      do k = 1, size(atoms(i)%neighbours)
        atoms(i)%force = atoms(i)%force + atoms(atoms(i)%neighbours(k))%position
      end do
    end do
  end subroutine

  subroutine pointers(idx, x, y)
    integer, pointer, intent(in) :: idx(:)
    real(8), pointer, intent(in) :: x(:), y(:)
    integer :: i
    ! EXPECT: Guarded
    do i = 1, size(idx)
      y(i) = y(i) - x(idx(i))
    end do
  end subroutine

  subroutine row_sections(n, ptr, d, val)
    integer :: n, ptr(n + 1), r
    real(8) :: d(n), val(*)
    ! EXPECT: Guarded
    do r = 1, n
      val(ptr(r):ptr(r + 1) - 1) = val(ptr(r):ptr(r + 1) - 1) / d(r)
    end do
  end subroutine

  subroutine intrinsic_on_sections(n, ptr, col, val, x, y)
    integer :: n, ptr(n + 1), col(*), r
    real(8) :: val(*), x(n), y(n)
    ! EXPECT: Proved
    do r = 1, n
      y(r) = sum(val(ptr(r):ptr(r + 1) - 1) * x(col(ptr(r):ptr(r + 1) - 1)))
    end do
  end subroutine

  subroutine vector_subscript(n, idx, x, y)
    integer :: n, idx(n)
    real(8) :: x(n), y(n)
    ! EXPECT: Proved
    y = y + x(idx)
  end subroutine

  subroutine concurrent(n, p, x, y)
    integer :: n, p(n), i
    real(8) :: x(n), y(n)
    ! EXPECT: Guarded
    do concurrent (i = 1:n)
      y(p(i)) = y(p(i)) / x(i)
    end do
  end subroutine

  subroutine neighbour_forces(n, ptr, list, position, force)
    integer :: n, ptr(n + 1), list(*), i, k
    real(8) :: position(3, n), force(3, n), d(3), r2
    ! EXPECT: Proved
    do i = 1, n
      do k = ptr(i), ptr(i + 1) - 1
        d = position(:, i) - position(:, list(k))
        r2 = d(1)**2 + d(2)**2 + d(3)**2
        if (r2 > 0.5d0) cycle
        force(:, i) = force(:, i) + d / sqrt(1 + r2)
      end do
    end do
  end subroutine

  subroutine automatic_work_array(n, m, node, x, y)
    integer :: n, m, node(m, n), e, k
    real(8) :: x(n), y(n), work(m)
    ! EXPECT: Proved
    do e = 1, n
      do k = 1, m
        work(k) = x(node(k, e))
      end do
      do k = 1, m
        y(e) = y(e) + work(k) * work(m + 1 - k)
      end do
    end do
  end subroutine

  subroutine do_while_and_exit(n, ptr, col, first)
    integer :: n, ptr(n + 1), col(*), first(n), r, k
    r = 1
    ! EXPECT: Proved
    do while (r <= n)
      do k = ptr(r), ptr(r + 1) - 1
        if (col(k) >= r) exit
      end do
      first(r) = k
      r = r + 1
    end do
  end subroutine
end module

program main
  use inputs
  use loops
  implicit none
  type(matrix) :: a
  type(atom) :: atoms(order)
  integer :: i
  call make_inputs()
  a = matrix(n, ptr, col, val)
  map = perm
  field = x
  do i = 1, n
    atoms(i)%position = x(i)
    atoms(i)%force = 0
    atoms(i)%neighbours = col(ptr(i):ptr(i + 1) - 1)
  end do
  !dir$ noinline
  call assumed_size(n, ptr, col, val, x, y)
  call report()
  !dir$ noinline
  call explicit_shape(n, perm, x, y)
  call report()
  !dir$ noinline
  call assumed_shape(ptr, x, y)
  call report()
  !dir$ noinline
  call strided_sections(perm(::2), x(::3), y(room:1:-2))
  call report()
  !dir$ noinline
  call other_lower_bounds(n, perm, y)
  call report()
  !dir$ noinline
  call module_allocatables()
  call show(field)
  !dir$ noinline
  call derived_type(a, x, y)
  call report()
  !dir$ noinline
  call array_of_records(atoms)
  call show(atoms%force)
  !dir$ noinline
  call pointers(key, x, y)
  call report()
  !dir$ noinline
  call row_sections(n, ptr, x, y)
  call report()
  !dir$ noinline
  call intrinsic_on_sections(n, ptr, col, anint(99 * val), anint(99 * x), y)
  call report()
  !dir$ noinline
  call vector_subscript(n, key, x, y)
  call report()
  !dir$ noinline
  call concurrent(n, perm, x, y)
  call report()
  !dir$ noinline
  call neighbour_forces(n, ptr, col, x, y)
  call report()
  !dir$ noinline
  call automatic_work_array(n, opaque(6), col, x, y)
  call report()
  !dir$ noinline
  call do_while_and_exit(n, ptr, col, iy)
  call report()
end program
