module heat
  implicit none
contains
  ! The left and right edges of the plate are at 0 degrees.
  function relax(above, old, below, new) result(change)
    real(8), intent(in) :: above(:), old(:, :), below(:)
    real(8), intent(out) :: new(:, :)
    real(8) :: change, column(0:size(old, 1) + 1)
    integer :: rows, j

    rows = size(old, 1)
    change = 0
    do j = 1, size(old, 2)
      column = [above(j), old(:, j), below(j)]
      new(:, j) = column(:rows - 1) + column(2:)
      if (j > 1) new(:, j) = new(:, j) + old(:, j - 1)
      if (j < size(old, 2)) new(:, j) = new(:, j) + old(:, j + 1)
      new(:, j) = new(:, j) / 4
      change = max(change, maxval(abs(new(:, j) - old(:, j))))
    end do
  end function
end module
