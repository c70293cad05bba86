! Molecular dynamics with a neighbour list: n**3 atoms near a cubic lattice, moved by velocity
! Verlet steps. Usage and output are those of the C programs: [small|large] [n=N] [repeat=N].
#ifndef SEPARATE_KERNEL
#include "kernel.f90"
#endif

program forces
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64, error_unit
  implicit none
  interface
    subroutine compute_forces(n, first, list, cutoff, x, f, energy)
      import :: dp
      integer, intent(in) :: n, first(n + 1), list(*)
      real(dp), intent(in) :: cutoff, x(3, n)
      real(dp), intent(out) :: f(3, n), energy(n)
    end subroutine compute_forces
    subroutine advance(n, dt, rate, state)
      import :: dp
      integer, intent(in) :: n
      real(dp), intent(in) :: dt, rate(3, n)
      real(dp), intent(inout) :: state(3, n)
    end subroutine advance
  end interface
  real(dp), parameter :: spacing = 1.1_dp, cutoff = 2.5_dp, dt = 0.001_dp
  integer, parameter :: most_neighbours = 56
  real(dp), allocatable :: x(:, :), v(:, :), f(:, :), energy(:)
  integer, allocatable :: first(:), list(:)
  integer :: side, repeat, n, pairs, step
  integer(int64) :: started, ended, rate
  real(dp) :: initial_energy

  call read_options()
  n = side**3
  allocate (x(3, n), v(3, n), f(3, n), energy(n), first(n + 1), list(most_neighbours*n))
  call build_lattice()
  pairs = first(n + 1) - 1
  v = 0

  call system_clock(started, rate)
  call compute_forces(n, first, list, cutoff, x, f, energy)
  initial_energy = sum(energy)
  do step = 1, repeat
    call advance(n, dt/2, f, v)
    call advance(n, dt, v, x)
    call compute_forces(n, first, list, cutoff, x, f, energy)
    call advance(n, dt/2, f, v)
  end do
  call system_clock(ended)
  write (error_unit, '(a, f0.6, 2(a, i0))') 'seconds=', real(ended - started, dp)/rate, &
    ' bytes=', (repeat + 1_int64)*(4_int64*pairs + 60_int64*n) + 216_int64*repeat*n, &
    ' flops=', 26*(repeat + 1_int64)*pairs + 18_int64*repeat*n

  print '(a, i0, a, i0, a)', 'system: ', n, ' atoms, ', pairs, ' neighbours'
  call report_hash('x', 3*n, x)
  call report_hash('f', 3*n, f)
  call report_hash('energy', n, energy)
  call check('forces sum to zero', all(abs(sum(f, dim=2)) <= 1e-11_dp*sum(abs(f))))
  call check('energy is conserved', &
             abs(sum(energy) + sum(v**2)/2 - initial_energy) <= 0.01_dp*sum(v**2)/2)

contains

  subroutine read_options()
    character(len=64) :: word
    logical :: large
    integer :: argument

    large = .false.
    side = 0
    repeat = 0
    do argument = 1, command_argument_count()
      call get_command_argument(argument, word)
      if (word == 'small' .or. word == 'large') then
        large = word == 'large'
      else if (word(1:2) == 'n=') then
        side = number(word, 300)
      else if (word(1:7) == 'repeat=') then
        repeat = number(word, huge(repeat))
      else
        write (error_unit, '(3a)') "error: unexpected '", trim(word), &
          "'; the arguments are small, large, n=N repeat=N"
        stop 2, quiet=.true.
      end if
    end do
    if (side == 0) side = merge(54, 10, large)
    if (repeat == 0) repeat = merge(ceiling(1e6_dp/side**3), 4, large)
  end subroutine read_options

  integer function number(word, most)
    character(len=*), intent(in) :: word
    integer, intent(in) :: most
    integer :: status

    read (word(index(word, '=') + 1:), '(i32)', iostat=status) number
    if (status /= 0) number = 0
    if (number < 1 .or. number > most) then
      write (error_unit, '(3a, i0)') "error: '", trim(word), &
        "': expected a whole number from 1 to ", most
      stop 2, quiet=.true.
    end if
  end function number

  ! Places each atom near its site, and lists the sites within the cutoff of that one.
  subroutine build_lattice()
    integer(int64) :: seed
    integer :: atom, site(3), a, b, c, count

    seed = 1
    count = 0
    first(1) = 1
    do atom = 1, n
      site = [mod(atom - 1, side), mod((atom - 1)/side, side), (atom - 1)/side**2]
      do a = 1, 3
        seed = mod(seed*48271, 2147483647_int64)
        x(a, atom) = spacing*site(a) + 0.08_dp*(seed/2147483647.0_dp - 0.5_dp)
      end do
      do c = max(-2, -site(3)), min(2, side - 1 - site(3))
        do b = max(-2, -site(2)), min(2, side - 1 - site(2))
          do a = max(-2, -site(1)), min(2, side - 1 - site(1))
            if (a*a + b*b + c*c == 0 .or. a*a + b*b + c*c > int((cutoff/spacing)**2)) cycle
            count = count + 1
            list(count) = atom + a + side*(b + side*c)
          end do
        end do
      end do
      first(atom + 1) = count + 1
    end do
  end subroutine build_lattice

  ! Fortran has no wrapping multiplication, so the mixing step is a xorshift.
  subroutine report_hash(name, count, values)
    character(len=*), intent(in) :: name
    integer, intent(in) :: count
    real(dp), intent(in) :: values(count)
    integer(int64) :: hash
    integer :: at

    hash = count
    do at = 1, count
      hash = ieor(hash, transfer(values(at), hash))
      hash = ieor(hash, ishft(hash, 13))
      hash = ieor(hash, ishft(hash, -7))
      hash = ieor(hash, ishft(hash, 17))
    end do
    print '(3a, z16.16)', 'hash ', name, ': ', hash
  end subroutine report_hash

  subroutine check(claim, holds)
    character(len=*), intent(in) :: claim
    logical, intent(in) :: holds

    print '(4a)', 'check ', claim, ': ', trim(merge('ok    ', 'FAILED', holds))
    if (.not. holds) stop 1, quiet=.true.
  end subroutine check

end program forces
