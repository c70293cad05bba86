! RUN: %same -O2 %s | %verdicts %s
! Examples from the literature on compiling irregular programs.
include '../Inputs/support.f90'
include 'Inputs/data.f90'

module loops
  implicit none
contains
  ! Two jagged diagonals at a time, and then the rest of the longer one.
  subroutine jagged_pairs(diagonals, start, col, val, x, y)
    integer :: diagonals, start(*), col(*), d, i, common, first, second
    real(8) :: val(*), x(*), y(*)
    do d = 1, diagonals, 2
      common = min(start(d + 1) - start(d), start(d + 2) - start(d + 1))
      first = start(d) - 1
      second = start(d + 1) - 1
      ! EXPECT: Proved
      do i = 1, common
        y(i) = y(i) + val(first + i) * x(col(first + i))
        y(i) = y(i) + val(second + i) * x(col(second + i))
      end do
      ! EXPECT: Proved
      do i = common + 1, start(d + 1) - start(d)
        y(i) = y(i) + val(first + i) * x(col(first + i))
      end do
    end do
  end subroutine

  subroutine gather_then_update(rounds, n, list, x, y)
    integer :: rounds, n, list(n), round, count, i
    real(8) :: x(n), y(n)
    do round = 1, rounds
      count = 0
      do i = 1, n
        if (x(i) > 0.01d0) then
          count = count + 1
          list(count) = i
        end if
      end do
      ! EXPECT: Proved
      do i = 1, count
        x(list(i)) = x(list(i)) * y(list(i))
      end do
    end do
  end subroutine

  ! Each block reads only the part of work that it has written.
  subroutine offset_and_length(n, offset, length, x, work, y)
    integer :: n, offset(n), length(n), i, j, k
    real(8) :: x(*), work(*), y(n)
    ! EXPECT: Guarded
    ! MISSED: Serial: no loop is left: LLVM unrolled it, removed it, or made it a call such as
    ! memset
    do i = 1, n
      do j = 2, length(i)
        do k = 1, j - 1
          work(offset(i) + k - 1) = x(i + j) * k
        end do
      end do
      do j = 1, length(i) - 1
        do k = 1, j
          y(i) = y(i) + work(length(i) + offset(i) + k - j - 2)
        end do
      end do
    end do
  end subroutine

  subroutine masked(n, mask, x, y)
    integer :: n, mask(n), i
    real(8) :: x(n), y(n)
    ! EXPECT: Proved
    do i = 1, n
      if (mod(mask(i), 2) == 1) y(i) = y(i) + x(i)
    end do
  end subroutine

  ! A dense sum rewritten to visit only the stored entries, with 64-bit integers.
  subroutine stored_entries(n, low, high, col, total)
    integer :: n, low(n), high(n), col(*), i, k
    integer(8) :: total
    ! EXPECT: Proved
    ! MISSED: Serial: no loop is left: LLVM unrolled it, removed it, or made it a call such as
    ! memset
    do i = 1, n
      do k = low(i), high(i)
        total = total + int(col(k), 8) * i
      end do
    end do
  end subroutine
end module

program main
  use inputs
  use loops
  implicit none
  integer(8) :: total = 0
  call make_inputs()
  !dir$ noinline
  call jagged_pairs(opaque(4), [1, 901, 1501, 2001, 2201], col, val, x, y)
  call report()
  !dir$ noinline
  call gather_then_update(opaque(3), n, iy, y, x)
  call report()
  !dir$ noinline
  call offset_and_length(n, ptr, ptr(2:) - ptr(:n), x, z, y)
  call report()
  !dir$ noinline
  call offset_and_length(n, key, ptr(2:) - ptr(:n), x, z, y)
  call report()
  !dir$ noinline
  call masked(n, key, x, y)
  call report()
  !dir$ noinline
  call stored_entries(n, ptr, ptr(2:) - 1, col, total)
  print '(i0)', total
end program
