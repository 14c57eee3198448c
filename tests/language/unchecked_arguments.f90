! Other compilers' comments that let an argument have any type, kind or rank.
module unchecked
  use iso_c_binding
  implicit none
  type :: pair
    integer :: a, b
  end type
  interface
    subroutine memcpy(to, from, bytes) bind(c)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: to, from
      import
      character :: to(*)
      real :: from
      integer(c_size_t), value :: bytes
    end subroutine
  end interface
  interface first
    module procedure first_word
  end interface
contains
  integer function first_word(words, count)
    !dir$ ignore_tkr words, (k) count
    integer :: words(*)
    integer(1) :: count
    first_word = words(count)
  end function
  subroutine swap(it)
    type(pair) :: it
    !pgi$ ignore_tkr
    it = pair(it%b, it%a)
  end subroutine
end module

program unchecked_arguments
  use unchecked
  implicit none
  integer(2) :: halves(2, 4)
  real :: x(3)
  type(pair) :: copy
  !dir$ ignore_tkr (nothing
  halves = reshape([1, 0, 2, 0, 3, 0, 4, 0], [2, 4])
  call memcpy(copy, halves(:, ::2), 8_c_size_t)
  if (copy%a /= 1 .or. copy%b /= 3 .or. first(copy, 2) /= 3 .or. first(halves, 4_8) /= 4) error stop 1
  x = [1, 2, 3]
  call swap(x(::2))
  if (any(x /= [3, 2, 1]) .or. first(x(3), 1) /= transfer(1.0, 1)) error stop 2
  print '(a)', 'ok'
end program
