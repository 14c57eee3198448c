! flags: -fopenmp
! Data has one count, which a directive changes once however often it names the data.
program reference_counts
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  integer, target :: a(8), b(8), probe
  logical :: is_apart

  is_apart = .not. is_present(probe)

  a = 1
  !$omp target enter data map(to: a)
  !$omp target enter data map(alloc: a(1:2), a(5:6))
  !$omp target exit data map(release: a)
  if (.not. is_present(a(1))) error stop 1
  !$omp target exit data map(release: a(3:3))
  if (is_present(a(1)) .eqv. is_apart) error stop 2

  !$omp target enter data map(to: a)
  !$omp target enter data map(to: a)
  !$omp target
  a = 2
  !$omp end target
  !$omp target exit data map(from: a(1:2), a(5:6))
  if (.not. is_present(a(1)) .or. a(1) /= merge(1, 2, is_apart)) error stop 3
  !$omp target exit data map(from: a(1:2), a(5:6))
  if (any(a([1, 2, 5, 6]) /= 2) .or. a(3) /= merge(1, 2, is_apart)) error stop 4

  ! `delete` lets the same directive's `from` copy.
  !$omp target enter data map(to: a)
  !$omp target enter data map(to: a)
  !$omp target
  a = 3
  !$omp end target
  !$omp target exit data map(from: a(1:4)) map(delete: a)
  if (any(a(1:4) /= 3) .or. (is_present(a(1)) .eqv. is_apart)) error stop 5

  b = 0
  !$omp target data map(tofrom: a, b)
  !$omp target
  a = 4; b = 4
  !$omp end target
  call take_back()
  if (any(a /= 4) .or. (is_present(b(1)) .eqv. is_apart)) error stop 6
  a = 5
  b = 6
  !$omp target enter data map(to: b)
  b = 7
  !$omp end target data
  if (any(a /= 5) .or. any(b /= merge(6, 7, is_apart)) .or. (is_present(b(1)) .eqv. is_apart)) error stop 7

  ! OpenACC's `finalize` takes only the dynamic references.
  !$omp target data map(from: a)
  !$acc enter data create(a)
  !$omp target
  a = 8
  !$omp end target
  !$acc exit data delete(a) finalize
  !$omp end target data
  if (any(a /= 8)) error stop 8
  print '(a)', 'ok'
contains
  logical function is_present(x)
    integer, target :: x
    is_present = omp_target_is_present(c_loc(x), omp_get_default_device()) /= 0
  end function

  subroutine take_back()
    !$omp target exit data map(from: a) map(delete: b)
  end subroutine
end program
