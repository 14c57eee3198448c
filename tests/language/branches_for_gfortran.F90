! What programs write for gfortran's preprocessor, since accc answers as that compiler.
#ifdef __GFORTRAN__
#define STRINGIFY_START(X) "&
#define STRINGIFY_END(X) &X"
#define QUOTED(X) "X"
#define SAME(X) X
#define JOIN(A, B) SAME(A)B
#define GLUE(A, B) SAME(A)SAME(B)
#endif
#define RELEASE 1.2.3
#define SUFFIX two
program branches_for_gfortran
  implicit none
  integer :: one_two = 12
  character(:), allocatable :: text
  text = STRINGIFY_START(RELEASE)
  STRINGIFY_END(RELEASE)
  if (text /= '1.2.3' .or. QUOTED(a + b) /= 'a + b') error stop 1
  if (one_/**/SUFFIX /= 12 .or. JOIN(one_,SUFFIX) /= 12) error stop 2
  if (GLUE(GLUE(one,_),SUFFIX) /= 12 .or. SAME(one_)SUFFIX /= 12) error stop 3
#if __GNUC__ >= 10 && defined(__GFC_REAL_16__) && defined(__GFC_INT_16__)
  if (digits(1.0_16) == 113 .and. digits(1_16) == 127) print '(a)', 'ok'
#endif
end program
