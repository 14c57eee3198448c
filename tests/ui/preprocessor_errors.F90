! Faults in preprocessor lines and in the use of macros.
#define AREA(x, y) x*y
#inclde "sizes.h" ! <- include
#if AREA(1, 2) > ) ! <- integer
#endif
surface = AREA(1) ! <- 2 argument
include 'absent.h' ! <- cannot find
#ifdef AREA ! <- #endif
end
