! Moons around a fixed planet, in units that make G, its mass and the ring's radius 1.
module ring
  implicit none
  real(8), parameter :: pi = 4 * atan(1d0)
  integer :: moons
  real(8) :: mass, dt, speed

contains

  ! Every worker calls this once, before the others.
  subroutine configure(n, moon_mass, step)
    integer, intent(in) :: n
    real(8), intent(in) :: moon_mass, step
    integer :: k

    moons = n
    mass = moon_mass
    dt = step
    speed = sqrt(1 + mass / 4 * sum([(1 / sin(pi * k / n), k = 1, n - 1)]))
  end subroutine

  pure subroutine place(before, x, v)
    integer, intent(in) :: before
    real(8), intent(out) :: x(:, :), v(:, :)
    real(8) :: angle
    integer :: i

    do i = 1, size(x, 2)
      angle = 2 * pi * (before + i - 1) / moons
      x(:, i) = [cos(angle), sin(angle)]
      v(:, i) = speed * [-sin(angle), cos(angle)]
    end do
  end subroutine

  ! Leapfrog: the velocities are half a step behind the positions, except at first.
  pure subroutine leap(before, is_first, all, v, next)
    integer, intent(in) :: before
    logical, intent(in) :: is_first
    real(8), intent(in) :: all(:, :)
    real(8), intent(inout) :: v(:, :)
    real(8), intent(out) :: next(:, :)
    real(8) :: here(2), gap(2), pull(2)
    integer :: i, other

    do i = 1, size(v, 2)
      here = all(:, before + i)
      pull = -here / sqrt(sum(here**2))**3
      do other = 1, moons
        gap = all(:, other) - here
        if (other /= before + i) pull = pull + mass * gap / sqrt(sum(gap**2))**3
      end do
      v(:, i) = v(:, i) + merge(dt / 2, dt, is_first) * pull
      next(:, i) = here + dt * v(:, i)
    end do
  end subroutine

  pure real(8) function straying(x)
    real(8), intent(in) :: x(:, :)

    straying = maxval(abs(norm2(x, dim=1) - 1))
  end function
end module
