! Lennard-Jones forces and energies. Atom i's neighbours are list(first(i) : first(i + 1) - 1),
! and each pair is listed from both sides.
subroutine compute_forces(n, first, list, cutoff, x, f, energy)
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer, intent(in) :: n, first(n + 1), list(*)
  real(dp), intent(in) :: cutoff, x(3, n)
  real(dp), intent(out) :: f(3, n), energy(n)
  real(dp) :: dx, dy, dz, r2, s2, s6, push, fx, fy, fz, e, shift
  integer :: i, j, k

  shift = cutoff**(-12) - cutoff**(-6)
  !$omp parallel do schedule(static) private(j, dx, dy, dz, r2, s2, s6, push, fx, fy, fz, e)
  do i = 1, n
    fx = 0
    fy = 0
    fz = 0
    e = 0
    do k = first(i), first(i + 1) - 1
      j = list(k)
      dx = x(1, i) - x(1, j)
      dy = x(2, i) - x(2, j)
      dz = x(3, i) - x(3, j)
      r2 = dx*dx + dy*dy + dz*dz
      if (r2 < cutoff*cutoff) then
        s2 = 1/r2
        s6 = s2*s2*s2
        push = 48*s6*(s6 - 0.5_dp)*s2
        fx = fx + push*dx
        fy = fy + push*dy
        fz = fz + push*dz
        e = e + 2*(s6*(s6 - 1) - shift)
      end if
    end do
    f(1, i) = fx
    f(2, i) = fy
    f(3, i) = fz
    energy(i) = e
  end do
end subroutine compute_forces

! Moves velocities by forces, or positions by velocities.
subroutine advance(n, dt, rate, state)
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer, intent(in) :: n
  real(dp), intent(in) :: dt, rate(3, n)
  real(dp), intent(inout) :: state(3, n)
  integer :: i

  !$omp parallel do schedule(static)
  do i = 1, n
    state(:, i) = state(:, i) + dt*rate(:, i)
  end do
end subroutine advance
