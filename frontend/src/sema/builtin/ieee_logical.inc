! The subroutines that take a logical, of kind K. Without a K, it includes itself for each.
#ifndef K
#define K 1
#include "accc_ieee_logical.inc"
#undef K
#define K 2
#include "accc_ieee_logical.inc"
#undef K
#define K 4
#include "accc_ieee_logical.inc"
#undef K
#define K 8
#include "accc_ieee_logical.inc"
#undef K
#elif defined(UNDERFLOW)
  ! Bit 15 of the vector unit's control word flushes to zero.
  subroutine NAMED(get_underflow)(gradual)
    logical(K), intent(out) :: gradual
    type(ieee_modes_type) :: modes
    integer :: words(2)
    call ieee_get_modes(modes)
    words = transfer(modes, words)
    gradual = .not. btest(words(2), 15)
  end subroutine

  subroutine NAMED(set_underflow)(gradual)
    logical(K), intent(in) :: gradual
    type(ieee_modes_type) :: modes
    integer :: words(2)
    call ieee_get_modes(modes)
    words = transfer(modes, words)
    words(2) = merge(ibclr(words(2), 15), ibset(words(2), 15), gradual)
    call ieee_set_modes(transfer(words, modes))
  end subroutine
#else
  elemental subroutine NAMED(get_flag)(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical(K), intent(out) :: flag_value
    flag_value = fetestexcept(flag%bit) /= 0
  end subroutine

  elemental subroutine NAMED(set_flag)(flag, flag_value)
    type(ieee_flag_type), intent(in) :: flag
    logical(K), intent(in) :: flag_value
    call feclearexcept(flag%bit)
    if (flag_value) call fesetexcept(flag%bit)
  end subroutine

  elemental subroutine NAMED(get_halting)(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical(K), intent(out) :: halting
    halting = iand(fegetexcept(), flag%bit) /= 0
  end subroutine

  elemental subroutine NAMED(set_halting)(flag, halting)
    type(ieee_flag_type), intent(in) :: flag
    logical(K), intent(in) :: halting
    call disarm_flags()
    call fedisableexcept(flag%bit)
    if (halting) call feenableexcept(flag%bit)
  end subroutine
#endif
