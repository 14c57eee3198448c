! Private arrays that one sequential loop hands to the next. The host, which keeps the loops apart, gives the right answers.
module columns
  implicit none
  integer, parameter :: levels = 40
  logical :: on_device
contains
  subroutine accumulate(n, w, total)
    !$acc routine seq
    integer :: n, k
    real(8) :: w(n), total
    total = 0
    do k = 1, n
      total = total + w(k)
      if (w(k) > 3) w(k) = total
    end do
  end subroutine

  ! Three loops become one.
  subroutine through_routine(q)
    real(8) :: q(:, :)
    real(8) :: w(levels), total
    integer :: i, k
    !$acc parallel loop gang vector private(w, total) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      call accumulate(levels, w, total)
      do k = 1, levels
        q(i, k) = w(k) + k
      end do
      q(i, 1) = total
    end do
  end subroutine

  ! So they do with any number of turns.
  subroutine sized_late(q, n)
    real(8) :: q(:, :)
    integer :: n
    real(8) :: w(n), total
    integer :: i, k
    !$acc parallel loop gang vector private(w, total) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, n
        w(k) = q(i, k)
      end do
      call accumulate(n, w, total)
      do k = 1, n
        q(i, k) = w(k) - k
      end do
    end do
  end subroutine

  ! A turn needs a later one of the first loop.
  subroutine looks_ahead(q)
    real(8) :: q(:, :)
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      do k = 1, levels
        q(i, k) = w(k) + w(min(k + 1, levels))
      end do
    end do
  end subroutine

  ! Every turn needs the whole of the first loop.
  subroutine needs_total(q)
    real(8) :: q(:, :)
    real(8) :: w(levels), total
    integer :: i, k
    !$acc parallel loop gang vector private(w, total) if(on_device)
    do i = 1, size(q, 1)
      total = 0
      do k = 1, levels
        w(k) = q(i, k)
        total = total + w(k)
      end do
      do k = 1, levels
        q(i, k) = total - w(k)
      end do
    end do
  end subroutine

  ! The second loop writes what the first reads later.
  subroutine shifts(q)
    real(8) :: q(:, :)
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      do k = 1, levels
        q(i, k + 1) = w(k)
      end do
    end do
  end subroutine

  ! With a step of 0 all turns have the same element.
  subroutine stands_still(q, step)
    real(8) :: q(:, :)
    integer :: step
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, 1 + k*step)
      end do
      do k = 1, levels
        q(i, 1 + k*step) = w(k) + k
      end do
    end do
  end subroutine

  ! The loops differ in length.
  subroutine shorter(q, n)
    real(8) :: q(:, :)
    integer :: n
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      do k = 1, n
        q(i, k) = 2*w(k)
      end do
    end do
  end subroutine

  ! An element may keep its value from the round before.
  subroutine set_sometimes(q, rounds)
    real(8) :: q(:, :)
    integer :: rounds, round
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do round = 1, rounds
        do k = 1, levels
          if (round == 1 .or. q(i, k) > 9) w(k) = q(i, k)
          q(i, k) = q(i, k) + w(k)
        end do
      end do
    end do
  end subroutine

  ! A statement between the loops changes an element.
  subroutine patched(q, at)
    real(8) :: q(:, :)
    integer :: at
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      w(at) = -1
      do k = 1, levels
        q(i, k) = w(k) + 1
      end do
    end do
  end subroutine

  ! The arrays overlap.
  subroutine aliased(q, p)
    real(8), pointer :: q(:, :), p(:, :)
    real(8) :: w(levels)
    integer :: i, k
    !$acc parallel loop gang vector private(w) if(on_device)
    do i = 1, size(q, 1)
      do k = 1, levels
        w(k) = q(i, k)
      end do
      do k = 1, levels
        p(i, k) = w(k) + 1
      end do
    end do
  end subroutine
end module

program work_arrays
  use columns
  implicit none
  integer, parameter :: m = 70
  real(8), target :: q(m, levels + 1)
  real(8), pointer :: whole(:, :), later(:, :)
  real(8) :: want(m, levels + 1)
  integer :: which, i

  whole => q
  later => q(:, 2:)
  do which = 1, 14
    call run(.false.)
    want = q
    call run(.true.)
    if (any(q /= want)) error stop which
  end do
  print '(a)', 'ok'
contains
  subroutine run(offload)
    logical :: offload
    on_device = offload
    q = reshape([(mod(i*i, 11), i = 1, size(q))], shape(q))
    !$acc data copy(q) if(offload)
    select case (which)
    case (1); call through_routine(q)
    case (2); call through_routine(q(m:1:-3, :))
    case (3); call sized_late(q, levels)
    case (4); call sized_late(q, 1)
    case (5); call sized_late(q, 0)
    case (6); call looks_ahead(q)
    case (7); call needs_total(q)
    case (8); call shifts(q)
    case (9); call stands_still(q, 0)
    case (10); call shorter(q, levels - 1)
    case (11); call set_sometimes(q, 3)
    case (12); call patched(q, 7)
    case (13); call aliased(whole, later)
    case (14); call through_routine(q(:1, :))
    end select
    !$acc end data
  end subroutine
end program
