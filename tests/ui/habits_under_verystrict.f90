! flags: -acc=verystrict
subroutine habits(a, total)
  real :: a(99, 99)
  !$acc declare copy(a)
  !$acc declare copy(a) ! <- more than one `declare`
  !$acc data copy(total)
  if (a(1, 1) < 0) return ! <- jump out
  !$acc end data
  !$acc parallel loop collapse(2) private(total) reduction(+:total) ! <- collapse ! <- more than one
  do j = 1, 99
    do i = 1, 99
      total = total + a(i, j)
    end do
    a(1, j) = 0
  end do
  !$acc end loop ! <- end loop
  !$acc kernels loop gang
  do j = 1, 99
    !$acc loop gang vector ! <- inside another
    do i = 1, 99
      a(i, j) = 0
    end do
  end do
end subroutine

subroutine captured_beyond_its_text(a)
  real :: a(99)
  !$acc data copy(capture: a) ! <- no copy of its own
  call elsewhere(a)
  !$acc end data
end subroutine
