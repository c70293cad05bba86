! RUN: %same -O2 %s
! RUN: %same -O3 -march=native %s
! Only idx(1:m) is filled with distinct values, but idx(1:n) is used. When
! n > m the tail holds old entries that repeat the filled ones.
include '../Inputs/support.f90'

subroutine scatter(m, n, idx, b, a)
  implicit none
  integer, intent(in) :: m, n
  integer, intent(inout) :: idx(n)
  real(8), intent(in) :: b(n)
  real(8), intent(inout) :: a(n)
  integer :: i
  do i = 1, m
    idx(i) = m + 1 - i
  end do
  do i = 1, n
    a(idx(i)) = 0.5d0 * a(idx(i)) + b(i)
  end do
end subroutine

program main
  use support
  implicit none
  integer, volatile :: problem_size = 300000
  integer, allocatable :: idx(:)
  real(8), allocatable :: a(:), b(:)
  integer :: n, i, round
  n = problem_size
  allocate (idx(n), a(n), b(n))
  a = 0
  do round = 0, 11
    do i = 1, n
      idx(i) = 1 + rnd(n)
      b(i) = rnd(100000)
    end do
    !dir$ noinline
    call scatter(n - round * (n / 24), n, idx, b, a)
    call show(a)
  end do
end program
