! flags: -fopenmp
module located
  implicit none
  private
  public :: spot, bag, best
  type spot
    integer :: value = 0, at = 0
  end type
  type bag
    integer, allocatable :: items(:)
  end type
  !$omp declare reduction(best : spot : keep_better(omp_out, omp_in)) initializer(omp_priv = omp_orig)
  !$omp declare reduction(+ : bag : omp_out%items = [omp_out%items, omp_in%items]) initializer(empty(omp_priv))
contains
  subroutine keep_better(kept, other)
    type(spot), intent(inout) :: kept
    type(spot), intent(in) :: other
    if (other%value > kept%value) kept = other
  end subroutine

  subroutine empty(it)
    type(bag), intent(out) :: it
    allocate (it%items(0))
  end subroutine
end module
