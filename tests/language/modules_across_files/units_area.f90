submodule (units) units_area
contains
  module procedure area
    square = side%value**2 + green
  end procedure
end submodule
