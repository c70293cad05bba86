! RUN: %same -O2 %s
! flang's type tags say that two dummy arguments never overlap. That holds for one call, but after
! inlining they would also part what one call writes from what the next one reads.
module smoothing
  implicit none
contains
  subroutine smooth(n, ptr, col, x, y)
    integer, intent(in) :: n, ptr(n + 1), col(*)
    real(8), intent(in) :: x(n)
    real(8), intent(out) :: y(n)
    real(8) :: total, shift
    integer :: r, k
    shift = x(1)
    do r = 1, n
      total = shift
      do k = ptr(r), ptr(r + 1) - 1
        total = total + x(col(k))
      end do
      y(r) = total / 3 + sin(total) * cos(total) + exp(-total) + log(total + 2) + atan(total) &
             + tanh(total) + sin(2 * total) + cos(3 * total) + erf(total) + log(total + 3)
    end do
  end subroutine

  subroutine relax(steps, n, ptr, col, a, b)
    integer, intent(in) :: steps, n, ptr(n + 1), col(*)
    real(8), intent(inout) :: a(n), b(n)
    integer :: step
    do step = 1, steps
      call smooth(n, ptr, col, a, b)
      call smooth(n, ptr, col, b, a)
    end do
  end subroutine
end module

program main
  use smoothing
  implicit none
  integer, parameter :: n = 2000
  integer :: ptr(n + 1), col(2 * n), i
  integer, volatile :: steps = 4, rows = n
  real(8) :: a(n), b(n)
  ptr = [(2 * i + 1, i = 0, n)]
  col = [(mod(37 * i, n) + 1, i = 1, 2 * n)]
  a = [(1d0 / i, i = 1, n)]
  call relax(steps, rows, ptr, col, a, b)
  print '(2z17)', a(1), a(n)
end program
