! RUN: %same -O2 %s
! RUN: %same -O3 -march=native %s
! The two pointers start at opposite ends of the same storage. One has a
! negative stride, so it extends below its first element and meets the other.
include '../Inputs/support.f90'

program main
  use support
  implicit none
  integer, volatile :: problem_size = 200000
  integer, allocatable :: idx(:)
  real(8), allocatable, target :: pool(:)
  real(8), pointer :: x(:), y(:)
  integer :: n, i, round
  n = problem_size
  allocate (idx(n), pool(2 * n))
  do i = 1, n
    idx(i) = 1 + rnd(n)
    pool(2 * i - 1:2 * i) = rnd(100000)
  end do
  y => pool(1:n)
  do round = 0, 12
    if (round == 0) x => pool(2 * n:n + 1:-1)
    if (round == 1) x => pool(2 * n:1:-2)
    if (round == 7) x => pool(n + 1:2:-1)
    !dir$ noinline
    call blend(idx, x, y)
    call show(pool)
  end do
contains
  subroutine blend(idx, x, y)
    integer, intent(in) :: idx(:)
    real(8), pointer, intent(in) :: x(:), y(:)
    integer :: k
    do k = 1, size(idx)
      y(k) = 0.25d0 * y(k) + 0.5d0 * x(idx(k))
    end do
  end subroutine
end program
