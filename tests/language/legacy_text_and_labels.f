C     Hollerith constants, assigned labels, and arguments that say how they are passed.
      PROGRAM LEGACY
      INTEGER WORDS(3), LAYOUT(4), NEXT
      REAL*8H
      LOGICAL FLAG
      CHARACTER*20 LINE
      DATA WORDS /4HIt's, 2*4H ;!(/, H /8Hsplit
     &/, FLAG /1HT/
      DATA LAYOUT /4HNONE, 4H(I2,, 4H1H!,, 3HA4)/
      IF (TRANSFER(WORDS, LINE(:12)) .NE. 'It''s ;!( ;!(') STOP 1
      IF (H .NE. 5Hsplit .OR. TRANSFER(FLAG, 'ABCD') .NE. 'T') STOP 2
      WORDS(3) = 2Hok; LINE = 3Ha b
      IF (4Hok   .NE. WORDS(3) .OR. LINE .NE. 'a b') STOP 3
      WRITE (LINE, 10) 7
   10 FORMAT (1H',I1,1X2H!)1H")
      IF (LINE .NE. '''7 !)"') STOP 4
      WRITE (LINE, LAYOUT(2)) 12, WORDS(1)
      IF (LINE .NE. '12!It''s') STOP 10
      CALL TAKES(5Hhello, 'four')

      DO10000H=1,1
10000 CONTINUE
      ASSIGN 30 TO NEXT
   20 GO TO NEXT
   30 ASSIGN 40 TO NEXT
      GO TO NEXT, (30, 40)
      STOP 5
   40 CALL COPIES(%VAL(WORDS(3)), %REF('ab'), 'four', %VAL(%LOC(NEXT)))
      IF (NEXT .NE. 0) STOP 6
      IF (.FALSE.) CALL NOT_LINKED
      PRINT '(A)', 'ok'
      END

      SUBROUTINE TAKES(WORDS, STRING)
      INTEGER WORDS(2)
      CHARACTER*(*) STRING
      IF (WORDS(2) .NE. 1Ho .OR. LEN(STRING) .NE. 4) STOP 7
      END

      SUBROUTINE COPIES(WORD, BYTES, STRING, CLEARED)
      INTEGER, VALUE :: WORD
      BYTE BYTES(2)
      CHARACTER*(*) STRING
      INTEGER CLEARED
      IF (WORD .NE. 2Hok .OR. BYTES(2) .NE. 98) STOP 8
      IF (LEN(STRING) .NE. 4) STOP 9
      CLEARED = 0
      END
