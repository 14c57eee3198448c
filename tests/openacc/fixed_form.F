C     Common blocks, DATA, implicit types, statement functions and jumps
C     in device code, and the header in place of the module.
      PROGRAM OLD
      INCLUDE 'openacc_lib.h'
      PARAMETER (N=50)
      COMMON /FIELDS/ A(N), B(N), S
      COMMON /SCALE/ G, F
!$ACC DECLARE CREATE(/SCALE/)
      DIMENSION C(3), E(N), IE(N)
      EQUIVALENCE (E,IE)
      DATA C /1.,2.,3./
      SQUARE(X)=X*X+C(2)
      IF (_OPENACC.NE.202506.OR.OPENACC_VERSION.NE.202506) STOP 1
      F=3
C$ACC UPDATE DEVICE(/SCALE/)
      DO 10 I=1,N
   10 A(I)=I
      S=0
C$ACC DATA COPY(/FIELDS/)
      IF (.NOT.ACC_IS_PRESENT(B)) STOP 2
*$ACC PARALLEL LOOP
C$ACC&  REDUCTION(+:S)
      DO 20 I=1,N
        IF (A(I)-25.) 15,16,16
   15   B(I)=SQUARE(A(I))
        GO TO 20
   16   CALL FETCH(B(I))
        GO TO (17,20), MOD(I,2)+1
   17   S=S+1
   20 CONTINUE
C$ACC END DATA
      IF (B(2).NE.6.OR.B(30).NE.3.OR.S.NE.13) STOP 3
C$ACC KERNELS
      DO 30 I=1,N
   30 E(I)=1.
      DO 40 I=1,N
   40 B(I)=IE(I)
C$ACC END KERNELS
      IF (B(4).NE.TRANSFER(1.,1)) STOP 4
      PRINT '(A)','ok'
      END

      SUBROUTINE FETCH(X)
C$ACC ROUTINE SEQ
      COMMON /SCALE/ F(2)
!$ACC DECLARE CREATE(/SCALE/)
      X=F(2)
      END
