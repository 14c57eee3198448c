subroutine declarations()
  use refused_library
  type(growing) :: g ! <- type `growing` has an allocatable component
  type(bound) :: b ! <- type `bound` has final or type-bound procedures
end subroutine

subroutine statements()
  use refused_library
  type(plain) :: it
  procedure(half), pointer :: p
  call show(it%i)
  call show(it) ! <- `it` is polymorphic
  print *, it%p ! <- a pointer component
  print *, it ! <- a pointer component
  print *, allocated(instance%a) ! <- has an allocatable component
  left = 1 ! <- in an equivalence
  each = 1 ! <- threadprivate
  call by_value('text') ! <- `value` attribute
  p => picked() ! <- procedure pointer
  print *, sized(2) ! <- work out the size
end subroutine
