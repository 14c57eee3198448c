submodule (lower) parts
  integer, parameter :: extra = 1
end submodule
