! A gather, with a promise from the module `compass`.
subroutine gather(n, idx, x, y)
  use compass
  integer, intent(in) :: n, idx(n)
  real(8), intent(in) :: x(n)
  real(8), intent(out) :: y(n)
  call compass_injective(idx)
  do i = 1, n
    y(i) = 3 * x(idx(i))
  end do
end subroutine

program main
  integer, parameter :: most = 4000
  integer, volatile :: n = most
  integer :: idx(most)
  real(8) :: x(most), y(most)
  do i = 1, n
    idx(i) = n + 1 - i
    x(i) = i
  end do
  call gather((n), idx, x, y)
  if (any(y /= 3 * idx)) error stop 'different bits'
  print '(a)', 'same bits'
end program
