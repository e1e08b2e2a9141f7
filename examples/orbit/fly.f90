! Follows a body from (1, 0) about a unit mass, by leapfrog, and gives how far it is from where it was seen.
subroutine fly(velocity, sighting, miss)
  implicit none
  real(8), intent(in) :: velocity(2), sighting(3)
  real(8), intent(out) :: miss(2)
  integer, parameter :: steps = 200000
  real(8) :: x(2), v(2), dt
  integer :: step

  x = [1d0, 0d0]
  v = velocity
  dt = sighting(1) / steps
  do step = 1, steps
    x = x + v * dt / 2
    v = v - x / norm2(x)**3 * dt
    x = x + v * dt / 2
  end do
  miss = x - sighting(2:3)
end subroutine
