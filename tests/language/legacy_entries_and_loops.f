C     Entries, results of assumed length, and loops over reals.
      PROGRAM LEGACY
      CHARACTER*4 STARS
      REAL V(3)
      CALL RESET
      CALL ADD(2)
      V = 1.5
      CALL ADDALL(V, 3, *10)
      ERROR STOP 'an entry with an alternate return'
   10 CALL TOTAL(N)
      IF (N .NE. 108) ERROR STOP 'entries share what is saved'
      IF (TWICE(2.0) .NE. 4 .OR. THRICE(2.0) .NE. 6 .OR. IHALF(8.0)
     &    .NE. 4) ERROR STOP 'the results of entries'
      IF (STARS() // '.' .NE. '****.') ERROR STOP 'an assumed length'
      SUM = 0
      DO 20 X = 1, 0, -0.25
        IF (X .EQ. 0.5) CYCLE
        SUM = SUM + X
   20 CONTINUE
      IF (SUM .NE. 2 .OR. X .NE. -0.25) ERROR STOP 'a real variable'
      PRINT '(A)', 'ok'
      END

      SUBROUTINE ADDALL(V, N, *)
      REAL V(N), WORK(N)
      SAVE K
      DATA KBASE /100/
      WORK = V
      DO 10 I = 1, N
   10 CALL BUMP(NINT(WORK(I)))
      RETURN 1
      ENTRY RESET
      K = KBASE
      RETURN
      ENTRY ADD(M)
      CALL BUMP(M)
      RETURN
      ENTRY TOTAL(N)
      N = K
      CONTAINS
        SUBROUTINE BUMP(J)
        K = K + J
        END SUBROUTINE
      END

      FUNCTION THRICE(X)
      SCALE(Y) = 2*Y
      THRICE = X
      GO TO 10
      ENTRY TWICE(X)
      THRICE = 0
   10 TWICE = TWICE + SCALE(X)
      RETURN
      ENTRY IHALF(X)
      IHALF = X/2
      END

      CHARACTER*(*) FUNCTION STARS()
      STARS = REPEAT('*', LEN(STARS))
      END
