program matmul_of_any_length
  implicit none
  integer :: a(5, 19), b(19, 3), length, i, j
  a = reshape([(mod(7*i, 13), i = 1, size(a))], shape(a))
  b = reshape([(mod(5*i, 11), i = 1, size(b))], shape(b))
  do length = 0, 19
    if (any([matmul(a(:, :length), b(:length, :))] /= [((sum(a(i, :length)*b(:length, j)), i = 1, 5), j = 1, 3)])) error stop 1
    if (any(matmul(a(:, length:1:-1), b(:length, 2)) /= [(sum(a(i, length:1:-1)*b(:length, 2)), i = 1, 5)])) error stop 2
  end do
  print '(a)', 'ok'
end program
