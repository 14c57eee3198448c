subroutine missing
  go to 10 ! <- label 10
  print 20, 1 ! <- format
30 continue
30 continue ! <- twice
end subroutine

subroutine into_a_loop
  go to 10 ! <- inside a block
  do i = 1, 3
10  print *, i
  end do
end subroutine
