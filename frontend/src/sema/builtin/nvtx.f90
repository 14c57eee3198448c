! Named ranges for a profiler.
module nvtx
  use, intrinsic :: iso_c_binding, only: c_ptr, c_loc, c_null_char
  implicit none
  private :: c_ptr, c_loc, c_null_char, attributes, push, push_text, mark

  type, bind(c) :: attributes
    integer(2) :: version = 1, bytes = 48
    integer :: category = 0, colour_type = 1, colour = 0, payload(4) = 0, message_type = 1
    type(c_ptr) :: message
  end type

  interface
    integer function push(event) bind(c, name='__wrap_nvtxRangePushEx')
      import
      type(attributes) :: event
    end function
    integer function push_text(message) bind(c, name='__wrap_nvtxRangePushA')
      character :: message(*)
    end function
    integer function nvtxRangePop() bind(c, name='__wrap_nvtxRangePop')
    end function
    subroutine mark(message) bind(c, name='__wrap_nvtxMarkA')
      character :: message(*)
    end subroutine
  end interface

contains

  integer function nvtxRangePush(message)
    character(*), intent(in) :: message
    nvtxRangePush = push_text(trim(message)//c_null_char)
  end function

  subroutine nvtxMark(message)
    character(*), intent(in) :: message
    call mark(trim(message)//c_null_char)
  end subroutine

  ! The three lowest bits of `id` choose the colour.
  subroutine nvtxStartRange(name, id)
    character(*), intent(in) :: name
    integer, intent(in), optional :: id
    character(len_trim(name) + 1), target :: text
    integer :: depth, colour
    text = trim(name)//c_null_char
    if (present(id)) then
      colour = ishft(255, 24) + 200*(ibits(id, 0, 1) + 256*ibits(id, 1, 1) + 65536*ibits(id, 2, 1))
      depth = push(attributes(colour=colour, message=c_loc(text)))
    else
      depth = push_text(text)
    end if
  end subroutine

  subroutine nvtxEndRange()
    integer :: depth
    depth = nvtxRangePop()
  end subroutine
end module
