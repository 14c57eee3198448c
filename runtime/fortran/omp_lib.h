! OpenMP's constants and routines, for both source forms.
      integer(4), parameter :: openmp_version = 201511
      integer(4), parameter :: omp_lock_kind = 8
      integer(4), parameter :: omp_nest_lock_kind = 8
      integer(4), parameter :: omp_sched_kind = 4
      integer(4), parameter :: omp_proc_bind_kind = 4
      integer(4), parameter :: omp_lock_hint_kind = 4
      integer(4), parameter :: omp_integer_kind = 4
      integer(4), parameter :: omp_logical_kind = 4
      integer(4), parameter :: omp_sched_static = 1
      integer(4), parameter :: omp_sched_dynamic = 2
      integer(4), parameter :: omp_sched_guided = 3
      integer(4), parameter :: omp_sched_auto = 4
      integer(4), parameter :: omp_proc_bind_false = 0
      integer(4), parameter :: omp_proc_bind_true = 1
      integer(4), parameter :: omp_proc_bind_master = 2
      integer(4), parameter :: omp_proc_bind_close = 3
      integer(4), parameter :: omp_proc_bind_spread = 4
      integer(4), parameter :: omp_lock_hint_none = 0
      integer(4), parameter :: omp_lock_hint_uncontended = 1
      integer(4), parameter :: omp_lock_hint_contended = 2
      integer(4), parameter :: omp_lock_hint_nonspeculative = 4
      integer(4), parameter :: omp_lock_hint_speculative = 8

      interface
        pure function omp_get_num_threads()
          integer(4) :: omp_get_num_threads
        end function
        pure function omp_get_max_threads()
          integer(4) :: omp_get_max_threads
        end function
        pure function omp_get_thread_num()
          integer(4) :: omp_get_thread_num
        end function
        pure function omp_get_num_procs()
          integer(4) :: omp_get_num_procs
        end function
        pure function omp_get_level()
          integer(4) :: omp_get_level
        end function
        pure function omp_get_active_level()
          integer(4) :: omp_get_active_level
        end function
        pure function omp_get_thread_limit()
          integer(4) :: omp_get_thread_limit
        end function
        pure function omp_get_max_active_levels()
          integer(4) :: omp_get_max_active_levels
        end function
        pure function omp_get_max_task_priority()
          integer(4) :: omp_get_max_task_priority
        end function
        pure function omp_get_proc_bind()
          integer(4) :: omp_get_proc_bind
        end function
        pure function omp_get_num_places()
          integer(4) :: omp_get_num_places
        end function
        pure function omp_get_place_num()
          integer(4) :: omp_get_place_num
        end function
        pure function omp_get_partition_num_places()
          integer(4) :: omp_get_partition_num_places
        end function
        pure function omp_get_num_teams()
          integer(4) :: omp_get_num_teams
        end function
        pure function omp_get_team_num()
          integer(4) :: omp_get_team_num
        end function
        pure function omp_get_max_teams()
          integer(4) :: omp_get_max_teams
        end function
        pure function omp_get_teams_thread_limit()
          integer(4) :: omp_get_teams_thread_limit
        end function
        pure function omp_get_supported_active_levels()
          integer(4) :: omp_get_supported_active_levels
        end function
        pure function omp_get_device_num()
          integer(4) :: omp_get_device_num
        end function
        pure function omp_in_parallel()
          logical(4) :: omp_in_parallel
        end function
        pure function omp_in_final()
          logical(4) :: omp_in_final
        end function
        pure function omp_get_dynamic()
          logical(4) :: omp_get_dynamic
        end function
        pure function omp_get_nested()
          logical(4) :: omp_get_nested
        end function
        pure function omp_get_cancellation()
          logical(4) :: omp_get_cancellation
        end function
        function omp_get_wtime()
          real(8) :: omp_get_wtime
        end function
        function omp_get_wtick()
          real(8) :: omp_get_wtick
        end function
        subroutine omp_get_schedule(kind, chunk_size)
          integer(4), intent(out) :: kind, chunk_size
        end subroutine
        subroutine omp_get_place_proc_ids(place_num, ids)
          integer(4), intent(in) :: place_num
          integer(4), intent(out) :: ids(*)
        end subroutine
        subroutine omp_get_partition_place_nums(place_nums)
          integer(4), intent(out) :: place_nums(*)
        end subroutine
        subroutine omp_init_lock(svar)
          integer(8) :: svar
        end subroutine
        subroutine omp_destroy_lock(svar)
          integer(8) :: svar
        end subroutine
        subroutine omp_set_lock(svar)
          integer(8) :: svar
        end subroutine
        subroutine omp_unset_lock(svar)
          integer(8) :: svar
        end subroutine
        subroutine omp_init_lock_with_hint(svar, hint)
          integer(8) :: svar
          integer(4), intent(in) :: hint
        end subroutine
        function omp_test_lock(svar)
          logical(4) :: omp_test_lock
          integer(8) :: svar
        end function
        subroutine omp_init_nest_lock(nvar)
          integer(8) :: nvar
        end subroutine
        subroutine omp_destroy_nest_lock(nvar)
          integer(8) :: nvar
        end subroutine
        subroutine omp_set_nest_lock(nvar)
          integer(8) :: nvar
        end subroutine
        subroutine omp_unset_nest_lock(nvar)
          integer(8) :: nvar
        end subroutine
        subroutine omp_init_nest_lock_with_hint(nvar, hint)
          integer(8) :: nvar
          integer(4), intent(in) :: hint
        end subroutine
        function omp_test_nest_lock(nvar)
          integer(4) :: omp_test_nest_lock
          integer(8) :: nvar
        end function
        pure function omp_get_num_devices()                             &
     &    bind(c, name='accc_omp_get_num_devices')
          integer(4) :: omp_get_num_devices
        end function
        pure function omp_get_initial_device()                          &
     &    bind(c, name='accc_omp_get_initial_device')
          integer(4) :: omp_get_initial_device
        end function
        pure function omp_get_default_device()                          &
     &    bind(c, name='accc_omp_get_default_device')
          integer(4) :: omp_get_default_device
        end function
        subroutine omp_set_default_device(device_num)                   &
     &    bind(c, name='accc_omp_set_default_device')
          integer(4), value :: device_num
        end subroutine
      end interface

      interface omp_set_num_threads
        subroutine omp_set_num_threads(num_threads)
          integer(4), intent(in) :: num_threads
        end subroutine
        subroutine omp_set_num_threads_8(num_threads)
          integer(8), intent(in) :: num_threads
        end subroutine
      end interface

      interface omp_set_dynamic
        subroutine omp_set_dynamic(dynamic_threads)
          logical(4), intent(in) :: dynamic_threads
        end subroutine
        subroutine omp_set_dynamic_8(dynamic_threads)
          logical(8), intent(in) :: dynamic_threads
        end subroutine
      end interface

      interface omp_get_ancestor_thread_num
        pure function omp_get_ancestor_thread_num(level)
          integer(4) :: omp_get_ancestor_thread_num
          integer(4), intent(in) :: level
        end function
        pure function omp_get_ancestor_thread_num_8(level)
          integer(4) :: omp_get_ancestor_thread_num_8
          integer(8), intent(in) :: level
        end function
      end interface

      interface omp_get_team_size
        pure function omp_get_team_size(level)
          integer(4) :: omp_get_team_size
          integer(4), intent(in) :: level
        end function
        pure function omp_get_team_size_8(level)
          integer(4) :: omp_get_team_size_8
          integer(8), intent(in) :: level
        end function
      end interface

      interface omp_get_place_num_procs
        pure function omp_get_place_num_procs(place_num)
          integer(4) :: omp_get_place_num_procs
          integer(4), intent(in) :: place_num
        end function
        pure function omp_get_place_num_procs_8(place_num)
          integer(4) :: omp_get_place_num_procs_8
          integer(8), intent(in) :: place_num
        end function
      end interface

      interface omp_set_max_active_levels
        subroutine omp_set_max_active_levels(max_levels)
          integer(4), intent(in) :: max_levels
        end subroutine
        subroutine omp_set_max_active_levels_8(max_levels)
          integer(8), intent(in) :: max_levels
        end subroutine
      end interface

      interface omp_set_nested
        subroutine omp_set_nested(nested)
          logical(4), intent(in) :: nested
        end subroutine
        subroutine omp_set_nested_8(nested)
          logical(8), intent(in) :: nested
        end subroutine
      end interface

      interface omp_set_schedule
        subroutine omp_set_schedule(kind, chunk_size)
          integer(4), intent(in) :: kind
          integer(4), intent(in) :: chunk_size
        end subroutine
        subroutine omp_set_schedule_8(kind, chunk_size)
          integer(4), intent(in) :: kind
          integer(8), intent(in) :: chunk_size
        end subroutine
      end interface
