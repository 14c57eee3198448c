submodule (lower:parts) pieces
contains
  module procedure repeated
    type(node) :: it
    it%visits = extra + secret
    text = repeat(word, n)
    if (it%visits /= 43) text = ''
  end procedure
end submodule

real function halved(x)
  !$acc routine seq
  real, value :: x
  halved = x/2
end function
