! Formatted output to a string, for device code. It gives the same text as the host's library.
! An empty format means list-directed output.
module accc_text
  implicit none
  integer, parameter :: deepest = 8
  integer(8), parameter :: base = 1000000000

  type cursor
    ! The next character of the format, and how many of the string lie before the next field.
    integer :: at = 1, column = 0
    ! The current edit descriptor, with how many more items it takes. -1 is a number that it lacks.
    character(2) :: name = ''
    integer :: width = -1, digits = -1, exponent = -1, repeats = 0
    integer :: scale = 0
    logical :: plus = .false., after_string = .false.
    integer :: depth = 0, starts(deepest) = 0, turns(deepest) = 0
  end type

  ! The exact value of a real is the `count` digits of `limbs`, times ten to the power `shift`.
  type decimal
    integer :: limbs(0:87), count, shift
  end type
contains
  pure subroutine begin_text(c, text, format)
    type(cursor), intent(inout) :: c
    character(*), intent(out) :: text
    character(*), intent(in) :: format
    text = ''
  end subroutine

  pure subroutine end_text(c, text, format)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format
    if (len(format) > 0) call advance(c, text, format, .false.)
  end subroutine

  pure subroutine put(c, text, letter, times)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character, intent(in) :: letter
    integer, intent(in) :: times
    integer :: i
    do i = 1, times
      c%column = c%column + 1
      if (c%column > len(text)) error stop 'End of record: the output does not fit the string'
      text(c%column:c%column) = letter
    end do
  end subroutine

  ! The next letter of the format, in upper case.
  pure subroutine peek(c, format, letter)
    type(cursor), intent(inout) :: c
    character(*), intent(in) :: format
    character, intent(out) :: letter
    do
      if (c%at > len(format)) error stop 'the format does not end'
      letter = format(c%at:c%at)
      if (letter /= ' ') exit
      c%at = c%at + 1
    end do
    if (letter >= 'a' .and. letter <= 'z') letter = achar(iachar(letter) - 32)
  end subroutine

  ! Passes over the next letter, if it is one of those `wanted`; otherwise `letter` is a blank.
  pure subroutine take(c, format, wanted, letter)
    type(cursor), intent(inout) :: c
    character(*), intent(in) :: format, wanted
    character, intent(out) :: letter
    call peek(c, format, letter)
    if (index(wanted, letter) == 0) letter = ' '
    if (letter /= ' ') c%at = c%at + 1
  end subroutine

  pure subroutine take_number(c, format, number)
    type(cursor), intent(inout) :: c
    character(*), intent(in) :: format
    integer, intent(out) :: number
    character :: letter
    number = -1
    do
      call take(c, format, '0123456789', letter)
      if (letter == ' ') return
      number = 10*max(number, 0) + iachar(letter) - 48
    end do
  end subroutine

  ! Carries out the format up to the edit descriptor of the next item, or to where it ends without one.
  pure subroutine advance(c, text, format, has_item)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format
    logical, intent(in) :: has_item
    character :: letter, prefix, second
    integer :: count, number
    do while (c%repeats == 0)
      call take(c, format, '-*', prefix)
      call take_number(c, format, count)
      call peek(c, format, letter)
      c%at = c%at + 1
      select case (letter)
      case (',')
      case (':')
        if (.not. has_item) return
      case ('(')
        if (c%depth == deepest) error stop 'device code cannot nest the groups of a format so deeply'
        c%depth = c%depth + 1
        c%starts(c%depth) = c%at
        c%turns(c%depth) = merge(huge(1), max(count, 1), prefix == '*')
      case (')', '/')
        if (c%depth <= 1 .and. letter == ')' .and. .not. has_item) return
        if (c%depth <= 1 .or. letter == '/') error stop 'End of file: a string holds only one record'
        c%turns(c%depth) = c%turns(c%depth) - 1
        if (c%turns(c%depth) > 0) c%at = c%starts(c%depth)
        if (c%turns(c%depth) == 0) c%depth = c%depth - 1
      case ('"', "'")
        do while (c%at < len(format))
          c%at = c%at + 1
          if (format(c%at - 1:c%at - 1) == letter) then
            if (format(c%at:c%at) /= letter) exit
            c%at = c%at + 1
          end if
          call put(c, text, format(c%at - 1:c%at - 1), 1)
        end do
      case ('X')
        c%column = c%column + max(count, 1)
      case ('T')
        call take(c, format, 'LR', second)
        call take_number(c, format, number)
        if (second == ' ') c%column = number - 1
        if (second /= ' ') c%column = max(c%column + merge(-number, number, second == 'L'), 0)
      case ('P')
        c%scale = merge(-count, count, prefix == '-')
      case ('S')
        call take(c, format, 'PS', second)
        c%plus = second == 'P'
      case ('A', 'B', 'D', 'E', 'F', 'G', 'I', 'L', 'O', 'Z')
        second = ' '
        if (letter == 'E') call take(c, format, 'SN', second)
        c%name(1:1) = letter
        c%name(2:2) = second
        c%repeats = max(count, 1)
        call take_number(c, format, number)
        c%width = number
        call take(c, format, '.', second)
        call take_number(c, format, number)
        c%digits = number
        if (second == '.') call take(c, format, 'E', second)
        call take_number(c, format, number)
        c%exponent = number
      case default
        error stop 'this format has an edit descriptor that device code lacks'
      end select
    end do
    c%repeats = c%repeats - 1
  end subroutine

  ! List-directed items follow a blank, unless both neighbours are strings.
  pure subroutine begin_item(c, text, format, names, is_string)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format, names
    logical, intent(in) :: is_string
    if (len(format) > 0) then
      call advance(c, text, format, .true.)
      if (index(names, c%name(1:1)) == 0) error stop 'an item does not suit its edit descriptor'
    else
      if (.not. (is_string .and. c%after_string)) call put(c, text, ' ', 1)
      c%after_string = is_string
    end if
  end subroutine

  pure subroutine put_string(c, text, format, item)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format, item
    call begin_item(c, text, format, 'AG', .true.)
    call put_word(c, text, item, merge(c%width, len(item), len(format) > 0 .and. c%width > 0))
  end subroutine

  pure subroutine put_word(c, text, word, width)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: word
    integer, intent(in) :: width
    integer :: i
    call put(c, text, ' ', width - len(word))
    do i = 1, min(width, len(word))
      call put(c, text, word(i:i), 1)
    end do
  end subroutine

  pure subroutine put_strings(c, text, format, items)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format, items(:)
    integer :: i
    do i = 1, size(items)
      call put_string(c, text, format, items(i))
    end do
  end subroutine

  pure subroutine put_logicals(c, text, format, items)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format
    logical, intent(in) :: items(:)
    integer :: i
    do i = 1, size(items)
      call begin_item(c, text, format, 'LG', .false.)
      call put_word(c, text, merge('T', 'F', items(i)), merge(max(c%width, 1), 1, len(format) > 0))
    end do
  end subroutine

  ! Starts a field whose number has `length` characters beside its sign, or fills it with stars.
  pure subroutine begin_number(c, text, width, length, is_negative, fits)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    integer, intent(in) :: width, length
    logical, intent(in) :: is_negative
    logical, intent(out) :: fits
    integer :: signs
    signs = merge(1, 0, is_negative .or. c%plus .and. index('BOZ', c%name(1:1)) == 0)
    fits = width <= 0 .or. length + signs <= width
    if (fits) call put(c, text, ' ', width - length - signs)
    if (fits) call put(c, text, merge('-', '+', is_negative), signs)
    if (.not. fits) call put(c, text, '*', width)
  end subroutine

  pure subroutine put_integers(c, text, format, items, kind)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format
    integer(8), intent(in) :: items(:)
    integer, intent(in) :: kind
    character(64) :: figures
    integer(8) :: rest
    integer :: i, bits, figure, count, least
    logical :: fits
    do i = 1, size(items)
      call begin_item(c, text, format, 'IBOZG', .false.)
      if (len(format) == 0) c%width = merge(2 + 2*kind, 11 + 9*(kind/8), kind < 4)
      least = merge(c%digits, 1, c%digits >= 0 .and. c%name /= 'G' .and. len(format) > 0)
      bits = index('B.OZ', c%name(1:1))
      rest = items(i)
      if (bits > 0) rest = iand(rest, shiftr(-1_8, 64 - 8*kind))
      count = 0
      do while (rest /= 0)
        figure = int(merge(iand(rest, shiftl(1_8, bits) - 1), abs(mod(rest, 10_8)), bits > 0))
        rest = merge(shiftr(rest, bits), rest/10, bits > 0)
        figures(64 - count:64 - count) = achar(figure + merge(48, 55, figure < 10))
        count = count + 1
      end do
      if (max(count, least) == 0) then
        call put(c, text, ' ', max(c%width, 1))
        cycle
      end if
      call begin_number(c, text, c%width, max(count, least), items(i) < 0 .and. bits == 0, fits)
      if (fits) call put(c, text, '0', least - count)
      if (fits) call put_word(c, text, figures(65 - count:), count)
    end do
  end subroutine

  pure subroutine count_digits(d)
    type(decimal), intent(inout) :: d
    integer :: top, rest
    top = ubound(d%limbs, 1)
    do while (top > 0 .and. d%limbs(top) == 0)
      top = top - 1
    end do
    d%count = 9*top
    rest = d%limbs(top)
    do while (rest > 0)
      d%count = d%count + 1
      rest = rest/10
    end do
  end subroutine

  ! Of the magnitude of a finite number. A negative power of two is one of five, shifted.
  pure subroutine expand(x, d)
    real(8), intent(in) :: x
    type(decimal), intent(out) :: d
    integer(8) :: whole, carry, factor
    integer :: power, step, used, i
    whole = ibits(transfer(x, 0_8), 0, 52)
    power = int(ibits(transfer(x, 0_8), 52, 11))
    if (power > 0) whole = ibset(whole, 52)
    power = merge(max(power, 1) - 1075, 0, whole /= 0)
    d%limbs = 0
    d%limbs(0) = int(mod(whole, base))
    d%limbs(1) = int(whole/base)
    d%shift = min(power, 0)
    used = 1
    do step = abs(power), 1, -12
      factor = merge(2_8, 5_8, power > 0)**min(step, 12)
      carry = 0
      do i = 0, used + 1
        carry = carry + factor*d%limbs(i)
        d%limbs(i) = int(mod(carry, base))
        carry = carry/base
      end do
      if (d%limbs(used + 1) > 0) used = used + 1
    end do
    call count_digits(d)
  end subroutine

  ! The one that stands for this power of ten.
  pure integer function digit(d, power)
    type(decimal), intent(in) :: d
    integer, intent(in) :: power
    integer :: place
    place = power - d%shift
    digit = 0
    if (place >= 0 .and. place < d%count) digit = mod(d%limbs(place/9)/10**mod(place, 9), 10)
  end function

  ! To the nearest multiple of this power of ten, or to the even one of two.
  pure subroutine round(d, power)
    type(decimal), intent(inout) :: d
    integer, intent(in) :: power
    integer :: place, i
    logical :: goes_up
    place = min(power - d%shift, d%count + 1)
    if (place <= 0) return
    goes_up = mod(digit(d, power), 2) == 1
    do i = 0, place - 2
      goes_up = goes_up .or. digit(d, d%shift + i) > 0
    end do
    goes_up = digit(d, power - 1) + merge(1, 0, goes_up) > 5
    i = place/9
    d%limbs(:i - 1) = 0
    d%limbs(i) = (d%limbs(i)/10**mod(place, 9) + merge(1, 0, goes_up))*10**mod(place, 9)
    do while (d%limbs(i) >= base)
      d%limbs(i) = 0
      i = i + 1
      d%limbs(i) = d%limbs(i) + 1
    end do
    call count_digits(d)
  end subroutine

  ! How many digits stand before the point. Zero has one.
  pure integer function magnitude(d)
    type(decimal), intent(in) :: d
    magnitude = merge(d%count + d%shift, 1, d%count > 0)
  end function

  ! Writes `d` over ten to the power `power`, with `places` digits after the point, and leaves room for `more`.
  pure subroutine put_fixed(c, text, d, is_negative, power, places, width, more, fits)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    type(decimal), intent(in) :: d
    logical, intent(in) :: is_negative
    integer, intent(in) :: power, places, width, more
    logical, intent(out) :: fits
    integer :: before, i
    before = merge(max(d%count + d%shift - power, 0), 0, d%count > 0)
    if (places == 0 .or. width > merge(2, 1, is_negative .or. c%plus) + places + more .or. width == 0 .and. c%name /= 'F') &
      before = max(before, 1)
    call begin_number(c, text, width, before + 1 + places + more, is_negative, fits)
    if (.not. fits) return
    do i = before - 1, -places - 1, -1
      if (i == -1) call put(c, text, '.', 1)
      if (i >= -places) call put(c, text, achar(48 + digit(d, power + i)), 1)
    end do
  end subroutine

  ! With an exponent, and `before` digits before the point; if that is negative, zeros after it.
  pure subroutine put_scientific(c, text, d, is_negative, before, places)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    type(decimal), intent(inout) :: d
    logical, intent(in) :: is_negative
    integer, intent(in) :: before, places
    integer :: lead, power, length, needed, letters, i
    logical :: fits
    lead = merge(modulo(magnitude(d) - 1, 3) + 1, before, c%name == 'EN')
    call round(d, magnitude(d) - lead - places)
    if (c%name == 'EN') lead = modulo(magnitude(d) - 1, 3) + 1
    power = merge(magnitude(d) - lead, 0, d%count > 0)
    needed = merge(3, merge(2, 1, abs(power) > 9), abs(power) > 99)
    length = merge(c%exponent, merge(needed, max(needed, 2), c%exponent == 0 .or. c%width == 0), c%exponent > 0)
    letters = merge(0, 1, c%exponent < 0 .and. needed == 3 .and. c%width > 0)
    if (needed > length) then
      call put(c, text, '*', max(c%width, 1))
      return
    end if
    if (c%width == 0 .and. power == 0 .and. c%exponent < 0) then
      call put_fixed(c, text, d, is_negative, 0, places, 0, 0, fits)
      return
    end if
    call put_fixed(c, text, d, is_negative, power, places, c%width, letters + 1 + length, fits)
    if (.not. fits) return
    call put(c, text, merge('D', 'E', c%name == 'D'), letters)
    call put(c, text, merge('-', '+', power < 0), 1)
    call put(c, text, '0', length - needed)
    do i = needed - 1, 0, -1
      call put(c, text, achar(48 + mod(abs(power)/10**i, 10)), 1)
    end do
  end subroutine

  pure subroutine put_special(c, text, x)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    real(8), intent(in) :: x
    character(8), parameter :: infinity = 'Infinity'
    integer :: length, signs
    signs = merge(1, 0, x < 0 .or. c%plus)
    length = merge(8, 3, c%width >= 8 + signs)
    if (ibits(transfer(x, 0_8), 0, 52) /= 0) signs = 0
    if (c%width > 0 .and. c%width < 3 + signs) then
      call put(c, text, '*', c%width)
    else if (ibits(transfer(x, 0_8), 0, 52) /= 0) then
      call put_word(c, text, 'NaN', max(c%width, 3))
    else
      call put(c, text, ' ', c%width - length - signs)
      call put(c, text, merge('-', '+', x < 0), signs)
      call put_word(c, text, infinity(:length), length)
    end if
  end subroutine

  pure subroutine put_reals(c, text, format, items, kind)
    type(cursor), intent(inout) :: c
    character(*), intent(inout) :: text
    character(*), intent(in) :: format
    real(8), intent(in) :: items(:)
    integer, intent(in) :: kind
    type(decimal) :: d, rounded
    integer :: i, figures, blanks
    logical :: is_negative, fits
    do i = 1, size(items)
      call begin_item(c, text, format, 'DEFG', .false.)
      if (len(format) == 0) then
        c%name = 'G'
        c%width = merge(16, 25, kind == 4)
        c%exponent = merge(2, 3, kind == 4)
      end if
      figures = merge(c%digits, merge(9, 17, kind == 4), c%digits >= 0)
      is_negative = transfer(items(i), 0_8) < 0
      if (ibits(transfer(items(i), 0_8), 52, 11) == 2047) then
        call put_special(c, text, items(i))
        cycle
      end if
      call expand(items(i), d)
      if (c%name == 'G') then
        rounded = d
        call round(rounded, magnitude(d) - figures)
        if (magnitude(rounded) >= 0 .and. magnitude(rounded) <= figures) then
          blanks = merge(0, merge(c%exponent + 2, 4, c%exponent > 0), c%width == 0)
          call put_fixed(c, text, rounded, is_negative, 0, figures - magnitude(rounded), c%width, blanks, fits)
          if (fits) call put(c, text, ' ', blanks)
          cycle
        end if
      end if
      if (c%name == 'F') then
        call round(d, -figures - c%scale)
        call put_fixed(c, text, d, is_negative, -c%scale, figures, c%width, 0, fits)
      else if (len(format) == 0) then
        call put_scientific(c, text, d, is_negative, 1, figures - 1)
      else if (c%name(2:2) /= ' ') then
        call put_scientific(c, text, d, is_negative, 1, figures)
      else
        call put_scientific(c, text, d, is_negative, c%scale, figures - max(c%scale - 1, 0))
      end if
    end do
  end subroutine
end module
