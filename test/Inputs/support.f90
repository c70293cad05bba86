! Seeded data and checksums for the test programs in Fortran.
module support
  implicit none
  integer(8) :: seed = 29916
contains
  ! A value in [0, bound).
  integer function rnd(bound)
    integer, intent(in) :: bound
    seed = mod(seed * 48271_8, 2147483647_8)
    rnd = int(mod(seed, int(bound, 8)))
  end function

  ! The value of n, which the optimiser cannot see.
  integer function opaque(n)
    integer, intent(in) :: n
    integer, volatile :: hidden
    hidden = n
    opaque = hidden
  end function

  subroutine show(v)
    real(8), intent(in) :: v(:)
    integer(8) :: h, i
    h = 0
    do i = 1, size(v)
      h = ieor(h, transfer(v(i), h))
      h = ieor(h, ishft(h, 13))
      h = ieor(h, ishft(h, -7))
      h = ieor(h, ishft(h, 17))
    end do
    print '(i0)', h
  end subroutine

  ! A random order of 1, ..., n.
  subroutine permutation(p, n)
    integer, intent(in) :: n
    integer, intent(out) :: p(n)
    integer :: i, j
    do i = 1, n
      j = 1 + rnd(i)
      if (j < i) p(i) = p(j)
      p(j) = i
    end do
  end subroutine

  ! Values in [1, bound], with repeats.
  subroutine random_keys(p, n, bound)
    integer, intent(in) :: n, bound
    integer, intent(out) :: p(n)
    integer :: i
    do i = 1, n
      p(i) = 1 + rnd(bound)
    end do
  end subroutine

  ! Positive values whose sums round differently in every order.
  subroutine random_reals(x, n)
    integer, intent(in) :: n
    real(8), intent(out) :: x(n)
    integer :: i
    do i = 1, n
      x(i) = (1 + rnd(1000)) / 997d0
      x(i) = x(i) / ishft(1, rnd(8))
    end do
  end subroutine

  ! The n + 1 pointers of rows with least to most entries each.
  subroutine row_pointers(ptr, n, least, most)
    integer, intent(in) :: n, least, most
    integer, intent(out) :: ptr(n + 1)
    integer :: r
    ptr(1) = 1
    do r = 1, n
      ptr(r + 1) = ptr(r) + least + rnd(most - least + 1)
    end do
  end subroutine
end module
