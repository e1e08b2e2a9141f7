C     The midpoint rule, in the style of the old numerical libraries:
C     the integrand is an EXTERNAL, and has its parameter in COMMON.
      DOUBLE PRECISION FUNCTION QUAD(F, A, B, N)
      DOUBLE PRECISION F, A, B, H
      EXTERNAL F
      H = (B - A) / N
      QUAD = 0
      DO 10 I = 1, N
         QUAD = QUAD + F(A + (I - 0.5D0) * H)
   10 CONTINUE
      QUAD = QUAD * H
      END

C     From 0 to 1, its integral is the period of a pendulum that swings
C     through ANGLE degrees, over that of one that hardly swings.
      DOUBLE PRECISION FUNCTION SWING(X)
      DOUBLE PRECISION X, ANGLE, RIGHT
      PARAMETER (RIGHT = 1.5707963267948966D0)
      COMMON /BOB/ ANGLE
      SWING = 1 / SQRT(1 - (SIN(RIGHT*ANGLE/180) * SIN(RIGHT*X))**2)
      END
