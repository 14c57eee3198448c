C     Common, equivalence, data, statement functions, alternate returns.
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (D), CHARACTER*4 (C)
      DIMENSION MAT(2,3), LINE(6), NEXT(4)
      EQUIVALENCE (MAT, LINE), (LINE(5), NEXT(1))
      COMMON /STATE/ DSCALE, KOUNT(3)
      EXTERNAL TWICE
      INTRINSIC SQRT
      DATA ((MAT(I,J), J = 1, 3), I = 1, 2) /1, 2, 3, 3*9/
      DATA CWORD(1:2) /'AB'/, CWORD(3:4) /'CD'/
      DAREA(DR) = DSCALE*DR**2
      CPAD(I) = CHAR(I)
      IF (LINE(3) .NE. 2 .OR. NEXT(1) .NE. 3) STOP 1
      IF (CWORD .NE. 'ABCD' .OR. CPAD(65)//'.' .NE. 'A   .') STOP 2
      IF (DAREA(2D0) .NE. 12 .OR. KOUNT(3) .NE. 7) STOP 3
      IF (APPLY(TWICE, 4.0) + APPLY(SQRT, 4.0) .NE. 10) STOP 4
      CALL BRANCH(2, *10, *20)
      STOP 5
   10 STOP 6
   20 CALL BRANCH(3, *10, *10)
      IF (KOUNT(1) - 2) 10, 30, 10
   30 GO TO (10, 40, 10), KOUNT(1)
      STOP 7
   40 PRINT 50
   50 FORMAT ('ok')
      END

      SUBROUTINE BRANCH(N, *, *)
      COMMON /STATE/ PAD(2), NCALLS, NREST(2)
      NCALLS = NCALLS + 1
      IF (N .LE. 2) RETURN N
      END

      FUNCTION APPLY(F, X)
      APPLY = F(X)
      END

      FUNCTION TWICE(X)
      TWICE = 2*X
      END

      BLOCK DATA
      DOUBLE PRECISION DSCALE
      COMMON /STATE/ DSCALE, KOUNT(3)
      DATA DSCALE, KOUNT /3D0, 2*0, 7/
      END
