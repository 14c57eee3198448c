! Strings of ISO 10646 characters, as constants and as the program computes them.
program wide_strings
  use iso_fortran_env, only: character_kinds
  implicit none
  integer, parameter :: k = selected_char_kind('ISO_10646')
  character(1, k), parameter :: lambda = char(955, k), top = char(int(z'10FFFF'), k)
  character(*, k), parameter :: text = k_' a'//lambda//k_'b'//top//k_'  '
  integer, parameter :: measures(*) = [len(text), len_trim(text), index(text, lambda), scan(text, top//lambda, .true.), &
    verify(text, k_' a'), index(adjustl(text), top), index(adjustr(text), top), ichar(text(5:5)), len(repeat(text, 2)), &
    transfer(text(3:4), [0]), storage_size(text), ichar(max(text(3:3), k_'z'))]
  type label
    character(3, k) :: fixed = lambda
    character(:, k), allocatable :: free
  end type
  type(label) :: one, two
  character(4, k) :: joined, halves(2)
  character(2, k) :: tail
  character(:, k), allocatable :: grown(:)
  character(7) :: narrow
  class(*), allocatable :: anything
  equivalence (joined(3:), tail)
  data joined(2:3) /k_'xy'/

  if (all(character_kinds /= k)) error stop 'kinds'
  if (any(measures /= [7, 5, 3, 5, 3, 4, 7, 1114111, 14, 955, 98, 224, 955])) error stop 'constants'
  call measure(text)
  narrow = 'Default'
  if (selected_char_kind(narrow) /= 1 .or. selected_char_kind(narrow(:5)) /= -1) error stop 'names of kinds'
  if (tail(:1) /= k_'y') error stop 'equivalence'

  one%free = twice(lambda//k_'!')
  two = one
  one%free(1:1) = 'z'
  if (two%fixed /= lambda .or. two%free /= lambda//k_'!'//lambda//k_'!' .or. one%free(:2) /= k_'z!') error stop 'components'
  halves = [character(4, k) :: k_'ab', two%free]
  grown = halves(2:1:-1)(:3)//top
  if (len(grown) /= 4 .or. maxloc(grown, 1) /= 1 .or. minval(grown) /= k_'ab '//top) error stop 'arrays'
  if (any(eoshift(halves, 1) /= [two%free, k_'    '])) error stop 'eoshift'

  narrow = two%free
  joined = narrow(2:3)
  if (narrow /= '?!?!' .or. joined /= k_'!?') error stop 'conversion'
  anything = two%free
  select type (anything)
  type is (character(*, k))
    if (len(anything) /= 4) error stop 'dynamic length'
  class default
    error stop 'dynamic type'
  end select
  select case (trim(halves(2)(:1)))
  case (k_'a':k_'z')
    error stop 'case'
  case (lambda)
    print '(a)', 'ok'
  end select
contains
  subroutine measure(text)
    character(*, k), intent(in) :: text
    if (any(measures /= [len(text), len_trim(text), index(text, lambda), scan(text, top//lambda, .true.), &
      verify(text, k_' a'), index(adjustl(text), top), index(adjustr(text), top), ichar(text(5:5)), len(repeat(text, 2)), &
      transfer(text(3:4), [0]), storage_size(text), ichar(max(text(3:3), k_'z'))])) error stop 'run time'
  end subroutine

  function twice(part)
    character(*, k), intent(in) :: part
    character(2*len(part), k) :: twice
    twice = part//part
  end function
end program
