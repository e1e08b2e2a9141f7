! A rod that cools through its ends. As in many serial models, all its state is in the module.
module rod
  implicit none
  private
  public :: prepare, advance, hottest

  real(8) :: diffusion
  real(8), allocatable :: temperature(:)

contains

  ! The diffusion is per step, in cells squared. It must be below 0.5.
  subroutine prepare(n, rate)
    integer, intent(in) :: n
    real(8), intent(in) :: rate
    integer :: i

    diffusion = rate
    allocate (temperature(0:n + 1))
    do i = 0, n + 1
      temperature(i) = 100 * sin(acos(-1d0) * i / (n + 1))
    end do
  end subroutine

  subroutine advance(steps)
    integer, intent(in) :: steps
    integer :: step

    do step = 1, steps
      call diffuse(size(temperature) - 2)
    end do
  end subroutine

  subroutine diffuse(n)
    integer, intent(in) :: n
    real(8) :: left, own
    integer :: i

    left = temperature(0)
    do i = 1, n
      own = temperature(i)
      temperature(i) = own + diffusion * (left - 2 * own + temperature(i + 1))
      left = own
    end do
  end subroutine

  real(8) function hottest()
    hottest = maxval(temperature)
  end function
end module
