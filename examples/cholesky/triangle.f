      SUBROUTINE LOWER(N, A)
      INTEGER N, I, J
      DOUBLE PRECISION A(N, N)
      DO J = 2, N
         DO I = 1, J - 1
            A(I, J) = 0
         END DO
      END DO
      END
