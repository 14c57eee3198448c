! A private allocatable starts with the shape of its original, and is then the construct's own to change.
program p
  implicit none
  integer, allocatable :: w(:), none(:)
  integer :: a(40), m(3, 40), i, j
  character(:), allocatable :: word
  m = 1
  !$acc parallel loop private(none)
  do i = 1, 40
    none = [(j, j = 1, i)]
    a(i) = sum(none)
  end do
  if (sum(a) /= 11480 .or. allocated(none)) error stop 1
  w = [1, 2]
  word = 'ab'
  !$acc serial firstprivate(w, word)
  w = [w, 3]
  word = word // 'cd'
  a(1) = sum(w) + 10*len(word)
  !$acc end serial
  if (a(1) /= 46 .or. size(w) /= 2 .or. len(word) /= 2) error stop 2
  !$acc parallel loop gang vector private(w)
  do i = 1, 40
    deallocate(w)
    allocate(w(3))
    w = i
    call append(w)
    a(i) = sum(w)
  end do
  if (sum(a) /= 2500 .or. any(w /= [1, 2])) error stop 3
  ! The second time, it fits.
  do j = 1, 2
    !$acc parallel loop gang private(w)
    do i = 1, 40
      w = i*m(:, i)
      a(i) = sum(w)
    end do
    if (sum(a) /= 2460) error stop 4
    w = [0, 0, 0]
  end do
  !$acc kernels
  allocate(none(40))
  do i = 1, 40
    none(i) = i
  end do
  a = none
  deallocate(none)
  !$acc end kernels
  if (sum(a) /= 820) error stop 5
  print '(a)', 'ok'
contains
  subroutine append(list)
    integer, allocatable :: list(:)
    list = [list, 1]
  end subroutine
end
