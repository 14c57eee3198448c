C     Text saved as Latin-1 keeps its bytes, each of which takes one column. יtי
      CHARACTER*4 LINE
      CHARACTER*(*), PARAMETER :: DEGREES = '°C', SPLIT = 'הצü
     &ß'
      IF (LEN(DEGREES) .NE. 2 .OR. ICHAR(DEGREES(1:1)) .NE. 176) STOP 1
      IF (LEN(SPLIT) .NE. 14 .OR. ICHAR(SPLIT(14:)) .NE. 223) STOP 2
      IF ('הצüהצüהצüהצü' .NE. REPEAT(SPLIT(:3), 4))               STOP 3IGNORED
      WRITE (LINE, 10) 20
   10 FORMAT (I2, '°C')
      IF (LINE .NE. '20'//DEGREES) STOP 4
      PRINT '(A)', 'ok'
      END
