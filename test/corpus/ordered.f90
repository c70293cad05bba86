! RUN: %same -O2 %s | %verdicts %s
! Dependences whose order can be kept on threads, and some that leave nothing to share.
include '../Inputs/support.f90'
include 'Inputs/data.f90'

module loops
  implicit none
contains
  subroutine assemble(elements, node, load, rhs)
    integer :: elements, node(4, elements), e, k
    real(8) :: load(4, elements), rhs(*)
    ! EXPECT: Scheduled
    do e = 1, elements
      do k = 1, 4
        rhs(node(k, e)) = rhs(node(k, e)) + load(k, e)
      end do
    end do
  end subroutine

  subroutine gauss_seidel(ptr, col, val, x)
    integer :: ptr(:), col(:), r, k
    real(8) :: val(:), x(:), total
    ! EXPECT: Scheduled
    do r = 1, size(ptr) - 1
      total = 1
      do k = ptr(r), ptr(r + 1) - 1
        total = total - val(k) * x(col(k))
      end do
      x(r) = total / 4
    end do
  end subroutine

  subroutine histogram(n, key, count)
    integer :: n, key(n), count(*), i
    ! EXPECT: Scheduled
    do i = 1, n
      count(key(i)) = count(key(i)) + 1
    end do
  end subroutine

  subroutine fill_cells(n, capacity, cell, count, members)
    integer :: n, capacity, cell(n), count(*), i
    real(8) :: members(capacity, *)
    ! EXPECT: Scheduled
    ! MISSED: Serial: the loop writes memory that its own addresses or exits depend on (reads
    ! `count` at line 46)
    do i = 1, n
      count(cell(i)) = count(cell(i)) + 1
      members(count(cell(i)), cell(i)) = i
    end do
  end subroutine

  subroutine back_substitution(n, upper, x)
    integer :: n, i
    real(8) :: upper(n), x(n)
    ! EXPECT: Serial
    do i = n - 1, 1, -1
      x(i) = x(i) - upper(i) * x(i + 1)
    end do
  end subroutine

  subroutine follow_links(n, link, path)
    integer :: n, link(n), path(n), i
    path(1) = 1
    ! EXPECT: Serial
    do i = 2, n
      path(i) = link(path(i - 1))
    end do
  end subroutine

  subroutine write_values(n, idx, values)
    integer :: n, idx(n), values(*), i
    ! EXPECT: Serial
    do i = 1, n
      print '(i0)', values(idx(i))
    end do
  end subroutine
end module

program main
  use inputs
  use loops
  implicit none
  call make_inputs()
  !dir$ noinline
  call assemble(n, col, x, y)
  call report()
  !dir$ noinline
  call gauss_seidel(ptr, col, val, y)
  call report()
  !dir$ noinline
  call histogram(n, key, iy)
  call report()
  !dir$ noinline
  call fill_cells(n, opaque(100), key, iy, y)
  call report()
  !dir$ noinline
  call back_substitution(n, x, y)
  call report()
  !dir$ noinline
  call follow_links(n, perm, iy)
  call report()
  !dir$ noinline
  call write_values(n / 40, perm, key)
  call report()
end program
