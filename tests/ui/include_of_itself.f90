include 'include_of_itself.f90' ! <- nested
