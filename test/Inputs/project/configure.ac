AC_INIT([app], [1])
AC_PROG_CC
AC_SEARCH_LIBS([cbrt], [m])
AC_CHECK_FUNCS([getpid no_such_function])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
