! Checks OpenMP's worksharing constructs and data-sharing clauses, on every kind of variable.
! flags: -fopenmp
program main
  !$ use omp_lib
  implicit none
  type :: bag
    integer, allocatable :: items(:)
    integer :: tag = 7
  end type
  integer, parameter :: n = 101
  integer :: i, j, k, me, total, owner(n), order(n), grid(3, 5, 7), counts(0:3), x
  integer, allocatable :: work(:)
  integer, target :: aim(4)
  integer, pointer :: p(:)
  real(8) :: top, low, v(n)
  complex :: z
  logical :: every
  character(5) :: word
  character(:), allocatable :: text
  type(bag) :: b

#if _OPENMP != 201511
  error stop '_OPENMP'
#endif
  call omp_set_num_threads(3)
  if (omp_in_parallel() .or. omp_get_max_threads() /= 3) error stop 'outside'

  !$omp parallel do schedule(static, 2) default(none) shared(owner)
  do i = 1, n
    owner(i) = omp_get_thread_num()
  end do
  if (any(owner /= [(mod((i - 1)/2, 3), i = 1, n)])) error stop 'static chunks'
  !$omp parallel do if(n < 0)
  do i = 1, n
    owner(i) = omp_get_num_threads()
  end do
  if (any(owner /= 1)) error stop 'if'

  grid = 0
  !$omp parallel do collapse(3) num_threads(4) lastprivate(i, j, k, x) schedule(guided)
  do k = 7, 1, -1
    do j = 1, 5, 2
      do i = 1, 3
        x = 100*k + 10*j + i
        if (i == 2) cycle
        grid(i, j, k) = grid(i, j, k) + 1
      end do
    end do
  end do
  if (sum(grid) /= 42 .or. any(grid(2, :, :) /= 0) .or. any([i, j, k, x] /= [4, 7, 0, 153])) error stop 'collapse'

  total = 5; counts = 1; top = -1; low = 1000; z = (1, 0); every = .true.
  call omp_set_schedule(omp_sched_dynamic, 3)
  !$omp parallel do schedule(runtime) reduction(+:total, counts, z) reduction(max:top) &
  !$omp & reduction(min:low) reduction(.and.:every)
  do i = 1, n
    total = total + i
    counts(mod(i, 4)) = counts(mod(i, 4)) + 1
    top = max(top, dble(i)); low = min(low, dble(i))
    z = z + (0, 1)
    every = every .and. i /= 50
  end do
  if (total /= 5156 .or. any(counts /= [26, 27, 26, 26]) .or. top /= n .or. low /= 1 .or. z /= (1, n) .or. every) &
    error stop 'reductions'

  k = 0
  !$omp parallel do ordered schedule(dynamic)
  do i = 1, n
    !$omp ordered
    k = k + 1
    order(k) = i
    !$omp end ordered
  end do
  if (any(order /= [(i, i = 1, n)])) error stop 'ordered'

  x = 10
  !$omp parallel do simd linear(x:2)
  do i = 1, n
    v(i) = x
    x = x + 2
  end do
  if (x /= 10 + 2*n .or. v(n) /= 8 + 2*n) error stop 'linear'
  top = 0
  !$omp simd reduction(+:top) private(counts)
  do i = 1, n
    counts = i
    top = top + v(i) + counts(mod(i, 4)) - i
  end do
  if (top /= sum(v) .or. i /= n + 1) error stop 'simd'

  allocate(work(2:5), source=3)
  aim = 0; p => aim; word = 'outer'; text = 'abc'; b%items = [1, 2]; total = 0
  !$omp parallel private(me, work) firstprivate(p, word, text, b) reduction(+:total)
  me = omp_get_thread_num()
  if (lbound(work, 1) /= 2 .or. size(work) /= 4 .or. word /= 'outer' .or. text /= 'abc') error stop 'starts'
  work = me; word = 'inner'; text = text//'d'; b%items = [b%items, me]
  p(me + 1) = 1
  p => null()
  !$omp barrier
  if (any(work /= me) .or. any(b%items /= [1, 2, me]) .or. len(text) /= 4) error stop 'copies'
  !$omp single
  me = 42
  work = [1, 2]
  !$omp end single copyprivate(me, work)
  if (me /= 42 .or. any(work /= [1, 2])) error stop 'copyprivate'
  do j = 1, 1000
    total = total + 1
  end do
  !$omp end parallel
  if (total /= 3000 .or. sum(aim) /= 3 .or. any(work /= 3) .or. size(b%items) /= 2 .or. word /= 'outer') error stop 'originals'

  x = 1; k = 0; total = 0
  !$omp parallel
  !$omp sections firstprivate(x) lastprivate(x, work)
  owner(1) = -1
  !$omp section
  owner(2) = -2
  !$omp section
  x = x + 8
  work = 9
  !$omp end sections
  !$omp workshare
  v = v + 1
  !$omp end workshare nowait
  do i = 1, 500
    !$omp critical (counting)
    k = k + 1
    !$omp end critical (counting)
    !$omp atomic seq_cst
    total = total + 2
  end do
  !$omp master
  owner(3) = omp_get_thread_num()
  !$omp end master
  call orphan(order, n)
  !$omp end parallel
  if (x /= 9 .or. any(work /= 9) .or. any(owner(:3) /= [-1, -2, 0]) .or. v(1) /= 11) error stop 'sections'
  if (k /= 1500 .or. total /= 3000 .or. any(order /= [(3*i, i = 1, n)])) error stop 'exclusion'
  call neighbours(v, n)
  print '(a)', 'ok'
contains
  subroutine orphan(a, m, missing)
    integer, intent(in) :: m
    integer :: a(m), scratch(m), i
    integer, optional :: missing(:)
    !$omp do private(scratch) firstprivate(missing)
    do 10 i = 1, m
      scratch = i
      if (present(missing)) go to 10
      a(i) = a(i) + 2*scratch(m)
10  continue
  end subroutine

  ! What another thread has stored before a barrier must be loaded after it.
  subroutine neighbours(a, m)
    integer, intent(in) :: m
    real(8) :: a(m), b(m)
    integer :: i, step
    a = 0
    !$omp parallel
    do step = 1, 20
      !$omp do
      do i = 1, m
        b(i) = a(m + 1 - i) + a(1)
      end do
      !$omp do
      do i = 1, m
        a(i) = b(m + 1 - i) + 1
      end do
    end do
    !$omp end parallel
    if (any(a /= 2**20 - 1)) error stop 'barriers'
  end subroutine
end program
