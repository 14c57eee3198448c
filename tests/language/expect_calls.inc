  ! Checks a result and the host's count of `calls`, then starts the count again.
  subroutine expect(count, right, what)
    integer, intent(in) :: count
    logical, intent(in) :: right
    character(*), intent(in) :: what
    if (calls /= count .or. .not. right) error stop what
    calls = 0
  end subroutine
