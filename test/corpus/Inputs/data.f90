! The inputs that the Fortran loops share.
module inputs
  use support
  implicit none
  integer, parameter :: order = 960, room = 8 * order
  ! ptr and col are the rows of a matrix. perm is a permutation, and key has repeats.
  integer, target :: n, ptr(order + 1), col(room), perm(order), key(order), iy(room)
  real(8), target :: val(room), x(room), y(room), z(room)
contains
  subroutine make_inputs()
    n = opaque(order)
    call row_pointers(ptr, n, 1, 7)
    call random_keys(col, room, n)
    call permutation(perm, n)
    call random_keys(key, n, 40)
    call random_reals(val, room)
    call random_reals(x, room)
    call reset_outputs()
  end subroutine

  subroutine reset_outputs()
    y = val
    z = x
    iy = 0
  end subroutine

  subroutine report()
    call show(y)
    z = z + iy
    call show(z)
    call reset_outputs()
  end subroutine
end module
