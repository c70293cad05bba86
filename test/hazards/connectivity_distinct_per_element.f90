! RUN: %same -O2 %s
! RUN: %same -O3 -march=native %s
! The four nodes of each element are distinct, but different elements share
! nodes: only the inner loop is free of dependences.
include '../Inputs/support.f90'

subroutine relax(nel, conn, load, u)
  implicit none
  integer, intent(in) :: nel, conn(4, nel)
  real(8), intent(in) :: load(nel)
  real(8), intent(inout) :: u(*)
  integer :: e, k
  do e = 1, nel
    do k = 1, 4
      u(conn(k, e)) = 0.5d0 * u(conn(k, e)) + load(e)
    end do
  end do
end subroutine

program main
  use support
  implicit none
  integer, volatile :: problem_size = 100000
  integer, allocatable :: conn(:, :)
  real(8), allocatable :: u(:), load(:)
  integer :: nel, e, round
  nel = problem_size
  allocate (conn(4, nel), u(4 * nel), load(nel))
  u = 0
  do round = 0, 8
    do e = 1, nel
      conn(:, e) = 4 * (e - 1) + [1, 2, 3, 4]
      if (round > 0) conn(4, e) = 4 * (nel - e) + 1
      load(e) = rnd(100000)
    end do
    !dir$ noinline
    call relax(nel, conn, load, u)
    call show(u)
  end do
end program
