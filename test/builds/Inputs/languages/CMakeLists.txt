cmake_minimum_required(VERSION 3.25)
project(languages C CXX Fortran)
find_package(Compass 0.1 REQUIRED)
add_compile_options(-O2 -Werror)

# The runtime reaches the program through a static library's private dependency.
add_library(kernel STATIC spmv.cpp)
target_link_libraries(kernel PRIVATE Compass::compass)
add_executable(cxx main.c)
target_link_libraries(cxx PRIVATE kernel)

add_executable(fortran gather.f90)
target_link_libraries(fortran PRIVATE Compass::compass)

add_executable(lto main.c spmv.c)
set_property(TARGET lto PROPERTY INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
target_link_libraries(lto PRIVATE Compass::compass)

add_executable(lto-by-hand main.c spmv.c)
target_compile_options(lto-by-hand PRIVATE -flto)
target_link_libraries(lto-by-hand PRIVATE Compass::compass Compass::lto)
