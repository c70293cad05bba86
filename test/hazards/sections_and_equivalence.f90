! RUN: %same -O2 %s
! RUN: %same -O3 -march=native %s
! Fortran's ways to overlap: equivalence, pointer components, array sections that need a
! temporary, and a loop whose counter and last value are read afterwards.
include '../Inputs/support.f90'

module kernels
  implicit none
  type :: view
    real(8), pointer :: x(:), y(:)
    integer, pointer :: idx(:), out(:)
  end type
contains
  subroutine through_components(v)
    type(view), intent(in) :: v
    integer :: i
    do i = 1, size(v%idx)
      v%y(i) = 0.5d0 * v%x(v%idx(i)) + i
      v%out(i) = 1 + i / 2
    end do
  end subroutine

  subroutine whole_array(p, a)
    integer, intent(in) :: p(:)
    real(8), intent(inout) :: a(:)
    a(p) = a + 1
    a(2:) = a(:size(a) - 1) + a(p(2:))
  end subroutine

  subroutine any_step(first, last, step, p, a)
    integer, intent(in) :: first, last, step, p(*)
    real(8), intent(inout) :: a(*)
    integer :: i, j
    j = -1
    do i = first, last, step
      j = p(i)
      if (a(j) < 0) exit
      a(j) = 0.5d0 * a(j) + i
    end do
    print '(i0, 1x, i0)', i, j
  end subroutine
end module

program main
  use support
  use kernels
  implicit none
  integer, parameter :: m = 12288
  real(8), target :: pool(2 * m)
  integer, target :: ints(2 * m)
  real(8) :: low(m), high(m)
  equivalence (low(m / 2), high(1))
  type(view) :: v
  integer :: n, i, shift
  n = opaque(m)
  call random_reals(pool, 2 * n)
  do shift = n, 0, -n / 2
    call permutation(ints, n)
    v = view(pool(:n), pool(shift + 1:shift + n), ints(:n), ints(shift + 1:shift + n))
    !dir$ noinline
    call through_components(v)
    call show(pool)
  end do
  call permutation(ints, n)
  !dir$ noinline
  call whole_array(ints(:n), pool(2 * n:1:-2))
  do shift = -3, 3, 2
    if (shift > 0) pool(ints(n / 2 + 1)) = -1
    !dir$ noinline
    call any_step(merge(1, n, shift > 0), merge(n, 1, shift > 0), shift, ints, pool)
  end do
  call any_step(n, 1, 1, ints, pool)
  call show(pool)
  low = 1
  high = 2
  do i = 1, n
    high(i) = 0.5d0 * low(ints(i)) + i
  end do
  call show(high)
end program
