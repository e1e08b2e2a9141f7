! The same as routines.c, on column-major arrays.
subroutine mix(m, n, k, a, b)
  integer :: m, n, i, j
  integer(8) :: k, a(m, n), b(m, n)
  forall (i = 1:m, j = 1:n) b(i, j) = mod(3 * a(i, j) + k + 101 * (i - 1) + 7 * (j - 1) + 1, 1000003_8)
end subroutine

subroutine stir(m, n, k, a)
  integer :: m, n
  integer(8) :: k, a(m, n)
  call mix(m, n, k, (a), a)
end subroutine

integer function digest(m, n, k, a)
  integer :: m, n, i, j
  integer(8) :: k, a(m, n), total
  total = k
  do i = 1, m
    do j = 1, n
      total = mod(31 * total + a(i, j), 1000003_8)
    end do
  end do
  digest = int(total)
end function
