! The Fortran module's promises save checks, are verified, and are harmless under gfortran.
! RUN: %same %s | FileCheck %s
! RUN: rm -rf %t && mkdir %t && cd %t && compass-fc -O2 %s -o checked
! RUN: env COMPASS_MODE=verify not --crash ./checked broken 2>&1 | FileCheck %s --check-prefix=FALSE
! RUN: mkdir gnu && cd gnu && gfortran -Wall -Wextra -Werror %build/include/compass.f90 %s -o plain
! RUN: diff <(./plain) <(../checked)
subroutine scatter(n, idx, y)
  use compass
  implicit none
  integer :: n, idx(n), y(n), i
  ! FALSE: promised to be injective, but position 0 holds
  call compass_injective(idx)
  ! CHECK-DAG: :[[@LINE+2]]:{{.*}}Proved: {{.*}} is injective, as promised
  ! CHECK-DAG: :[[@LINE+1]]: parallel=1 serial=0
  do i = 1, n
    y(idx(i)) = y(idx(i)) + i
  end do
  call compass_serial()
  ! CHECK-DAG: :[[@LINE+1]]:{{.*}}Serial: the source opts this loop out
  do i = 1, n
    y(i) = y(i) + 1
  end do
end subroutine

program promises
  use compass
  implicit none
  integer, parameter :: n = 4096
  integer :: idx(n), y(n), i
  idx = [(mod(i * 77, n) + 1, i = 1, n)]
  y = 0
  if (command_argument_count() > 0) idx(n) = idx(1)
  call compass_freeze(idx)
  call scatter(n, idx, y)
  call compass_thaw(idx)
  print '(8i6)', y(1:n:64)
end program
