AC_INIT([model], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects no-dependencies])
AC_PROG_FC
AC_PROG_CXX
AC_FC_LIBRARY_LDFLAGS
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
