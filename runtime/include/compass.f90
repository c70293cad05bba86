! Optional promises to compass about arrays of integers. Under any other compiler they do nothing.
! A false promise makes the program wrong; COMPASS_MODE=verify checks them all.
module compass
  use, intrinsic :: iso_fortran_env, only: int32, int64
  implicit none
  private
  public :: compass_monotone, compass_injective, compass_freeze, compass_thaw, compass_serial

  ! a(1) <= a(2) <= ..., until the array is next written.
  interface compass_monotone
    module procedure compass_monotone_4, compass_monotone_8
  end interface

  ! No two elements are equal, until the array is next written.
  interface compass_injective
    module procedure compass_injective_4, compass_injective_8
  end interface

  ! The array is neither written nor deallocated until it is thawed, so checks and schedules that
  ! depend on it can be reused.
  interface compass_freeze
    module procedure compass_freeze_4, compass_freeze_8
  end interface

  ! Ends a freeze. compass must compile this call too.
  interface compass_thaw
    module procedure compass_thaw_4, compass_thaw_8
  end interface

contains

  ! Leaves the next loop as it is.
  subroutine compass_serial()
  end subroutine

  subroutine compass_monotone_4(a)
    integer(int32), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_monotone_8(a)
    integer(int64), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_injective_4(a)
    integer(int32), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_injective_8(a)
    integer(int64), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_freeze_4(a)
    integer(int32), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_freeze_8(a)
    integer(int64), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_thaw_4(a)
    integer(int32), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine

  subroutine compass_thaw_8(a)
    integer(int64), intent(in) :: a(:)
    if (size(a) < 0) continue
  end subroutine
end module
