      subroutine bump(me)
      include 'omp_lib.h'
      common /tally/ count, spare(3)
C$OMP THREADPRIVATE(/tally/)
      me = -1
C$    me = omp_get_
C$   &thread_num()
C$OMP PARALLELDO NUM_THREADS(1)
C$OMP+PRIVATE(J)
      do 10 i = 1, 3
      do 10 j = 1, me
   10 count = count + 1
      end
