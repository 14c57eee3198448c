module state
  implicit none
  real, target :: total
  type link
    real, pointer :: to
  end type
  type handle
  contains
    final :: closes
  end type
  type base
  contains
    procedure, nopass :: step => harmless
  end type
  type, extends(base) :: child
  contains
    procedure, nopass :: step => noisy ! <- must be pure
  end type
contains
  subroutine noisy(x)
    real, intent(inout) :: x
  end subroutine

  pure subroutine harmless(x)
    real, intent(inout) :: x
    real, target :: own
    real, pointer :: near
    character(9) :: text
    integer :: first, second
    equivalence (first, second)
    first = 1
    near => own
    associate (alias => x)
      alias = total
    end associate
    write (text, *) first
    if (x < 0) error stop
  end subroutine

  pure real function writes(x, y, z, chain) ! <- change its argument ! <- intent of `y`
    real, intent(inout) :: x
    real :: y
    real, pointer :: z
    type(link), intent(in) :: chain
    integer :: calls = 0 ! <- save or initialise
    type(link) :: copy
    real :: shared
    common /block/ shared
    total = 1 ! <- change `total`
    shared = 1 ! <- change `shared`
    z = 1 ! <- change `z`
    chain%to = 1 ! <- change `chain`
    copy = chain ! <- pointer to or from `chain`
    copy%to => total ! <- pointer to or from `total`
    copy = link(total) ! <- pointer to or from `total`
    associate (alias => total)
      alias = 1 ! <- change `total`
    end associate
    call harmless(total) ! <- change `total`
    call noisy(writes) ! <- call `noisy`
    call random_number(writes) ! <- call `random_number`
    print *, y ! <- file or the terminal
    stop ! <- error stop
  contains
    pure subroutine inner
      writes = 1 ! <- change `writes`
    end subroutine
  end function

  subroutine closes(it)
    type(handle), intent(inout) :: it
  end subroutine

  pure subroutine finalises(anything)
    class(*), allocatable, intent(inout) :: anything
    type(handle) :: own ! <- `closes` is not pure
    deallocate (anything) ! <- something polymorphic
  end subroutine

  subroutine substitutes(take)
    interface
      subroutine take(callback)
        import harmless
        procedure(harmless) :: callback
      end subroutine
    end interface
    procedure(harmless), pointer :: hook
    hook => harmless
    hook => null()
    hook => noisy ! <- pure procedure is needed
    call take(noisy) ! <- pure procedure is needed
    do concurrent (integer :: i = 1:2)
      call noisy(total) ! <- `do concurrent` cannot call
    end do
  end subroutine
end module
