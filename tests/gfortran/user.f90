program user
  use iso_c_binding
  use iso_fortran_env
  use ieee_arithmetic
  use passes_on
  implicit none
  call constants()
  call variables()
  call holders()
  call generics()
  call results()
  call arguments()
  call regions()
  call seeds()
  print '(a)', 'ok'
contains
  subroutine constants()
    integer(int8) :: sized(table(1, 2))
    if (third /= 1/3.0 .or. least /= tiny(1.0)/8 .or. sign(1.0, minus_zero) > 0 .or. long /= 1/3.0_10) error stop 1
    if (quad /= cmplx(1/7.0_16, -huge(1.0_16), 16) .or. vast /= -huge(1_16) .or. ieee_is_nan(third)) error stop 2
    if (quoted /= "it's \ "//achar(10)//achar(200) .or. ichar(greek(2:2)) /= 955) error stop 3
    if (size(sized) /= 4 .or. lbound(table, 1) /= 0 .or. sum(same) /= 27 .or. size(none) /= 0) error stop 4
    if (any(words /= ['a ', 'bc']) .or. len(words) /= 4 .or. green /= 5 .or. sin(0.0) /= 0) error stop 5
    if (any(origin%x /= 0) .or. c_associated(origin%p) .or. .not. is_fresh(origin)) error stop 6
  end subroutine

  subroutine variables()
    type(marked) :: it, copy
    type(own) :: mine
    character(200) :: text
    if (grid(0) /= 2 .or. tally /= 7 .or. flag /= 5 .or. home%x(2) /= -2) error stop 11
    if (first /= 8 .or. second(2) /= 0.25d0) error stop 12
    if (.not. (it%on .and. is_fresh(it%spot) .and. is_fresh(mine%spot))) error stop 13
    call attach(it)
    copy = it
    if (total(copy) /= 6 .or. copy%last /= 6 .or. chosen(4) /= 8) error stop 14
    write (text, settings)
    if (index(text, 'WIDTH=2') == 0) error stop 15
  end subroutine

  subroutine holders()
    real, allocatable :: mine(:, :)
    integer :: i
    if (allocated(field) .or. associated(row) .or. allocated(tag)) error stop 61
    call set_up(2)
    !$acc parallel loop
    do i = 0, 2
      field(i, :) = i + 2
    end do
    if (any(ubound(field) /= 2) .or. any(row /= 3) .or. tag /= 'ab' .or. corner() /= 105) error stop 62
    if (len(blanks(1)) /= 6) error stop 63
    field = reshape([7, 8, 9, 10], [2, 2])
    row => field(2:1:-1, 2)
    deallocate (tag)
    if (corner() /= 16) error stop 64
    call move_alloc(field, mine)
    if (corner() /= -1) error stop 65
    call renew(field)
    row => field(:, 1)
    if (corner() /= 8) error stop 66
    call set_up(5)
    if (size(field) /= 12) error stop 67
  end subroutine

  subroutine renew(a)
    real, allocatable, intent(out) :: a(:, :)
    allocate (a(-3:3, 1), source=4.0)
  end subroutine

  subroutine generics()
    type(number) :: a, b, many(2)
    a = 1.8
    b = number('seven')
    many = [1.1, 3.9]
    if (twice(2) /= 4 .or. any(twice([1.0, 2.0]) /= [2, 4]) .or. twice('ab') /= 'abab') error stop 21
    if ((a .plus. b) /= 7 .or. a**number(1) /= 3 .or. -a /= -2 .or. (.not. b) /= -5) error stop 22
    if (.not. (a < b .and. b .ge. a) .or. any(many%n /= [1, 4])) error stop 23
  end subroutine

  subroutine results()
    real :: a(9) = 0
    associate (made => padded('ab  ', number(3), [4, 2], a, a(:3)))
      if (len(made) /= 8 .or. any(shape(made) /= [2, 7]) .or. any(made /= 'ab')) error stop 31
    end associate
    if (repeated(3) /= 'xxx' .or. len(repeated(0)) /= 0) error stop 32
    if (separate() /= 11 .or. implicit_half(3.0) /= 1.5) error stop 33
  end subroutine

  character(2) function initials()
    initials = 'yz'
  end function

  subroutine arguments()
    integer, allocatable :: list(:)
    character(:), allocatable :: text
    character(5) :: short
    type(spot), target :: points(3)
    type(own) :: mine
    integer, pointer :: p(:)
    procedure(outside), pointer :: indirect
    real :: a(4, 3)
    list = [1]
    text = 'x'
    call refill(list, text)
    if (any(list /= [4, 5]) .or. len(text) /= 6) error stop 41
    p => points(::2)%i
    call aim(p, points)
    if (any(p /= [4, 3, 4])) error stop 42
    a = 0
    if (summary(a(::2, :)) /= 206 .or. summary(a(1, 1)) /= 1) error stop 43
    if (a(3, 1) /= -1 .or. bytes(a) /= 48 .or. bytes(short) /= 5) error stop 44
    if (address(a, 'ab') /= loc(a) + 2 .or. address(short, 'a') /= loc(short) + 1) error stop 45
    call letter('x', initials, short)
    if (short /= 'xyz') error stop 46
    call keep(squares)
    if (apply([1.0, 2.0, 3.0]) /= 10) error stop 47
    call aim_at_outside(indirect)
    call indirect(a(1, :), 'four')
    call mine%outside(a(2, :), 'seven')
    call scale(a(1, :))
    if (.not. associated(indirect, outside) .or. any(a(1, :) /= 12) .or. any(a(2, :) /= 5)) error stop 48
    call branch(2, *1, *2)
1   error stop 49
2   continue
  end subroutine

  subroutine seeds()
    real(8) :: drawn(3)
    integer :: i
    do i = 1, 3
      call random_seed(put=spread(mod(i, 2), 1, 8))
      drawn(i) = draw()
    end do
    if (drawn(1) /= drawn(3) .or. drawn(1) == drawn(2)) error stop 71
  end subroutine

  subroutine regions()
    real :: a(6)
    integer :: i
    !$acc data copyout(a)
    !$acc parallel loop
    do i = 1, 6
      a(i) = i*width + grid(1)
    end do
    !$acc update self(a)
    call outside(a(::2), 'x')
    !$acc update device(a)
    !$acc end data
    if (any(a /= [1, 7, 1, 11, 1, 15])) error stop 51
  end subroutine
end program
