AM_FCFLAGS = -acc=multicore,emu
lib_LTLIBRARIES = libmodel.la
libmodel_la_SOURCES = src/grid.f90 src/model.F90
src/model.lo: src/grid.lo

bin_PROGRAMS = main mixed
main_SOURCES = app/main.f90
main_LDADD = libmodel.la
mixed_SOURCES = mixed.cpp
mixed_LDADD = libmodel.la $(FCLIBS)
