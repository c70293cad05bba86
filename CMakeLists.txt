# The one build of compass. cargo compiles; CMake finds LLVM, lays the results out in the shape of
# an install (bin/, lib/, include/ in the build folder), installs them and makes packages.
cmake_minimum_required(VERSION 3.25)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(
  Compass
  VERSION ${version}
  DESCRIPTION "Runs loops over index arrays in parallel, with the same results"
  LANGUAGES NONE)

option(COMPASS_MLIR "Build the MLIR dialect's tools" ${PROJECT_IS_TOP_LEVEL})
option(COMPASS_TESTS "Also compile the Rust tests, sharing their dependencies with the product" OFF)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(COMPASS_PARTS "plugin;runtime" CACHE STRING "")
endif()
set(COMPASS_PARTS "" CACHE STRING "The parts to build; all of them if empty")
set(COMPASS_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo works")

include(cmake/Tools.cmake)
include(cmake/Parts.cmake)

# part, cargo package, then the programs that it puts in bin/
compass_part(plugin compass-plugin)
compass_part(runtime compass-rt)
compass_part(driver compass-driver)
compass_part(cli compass-cli compass)
compass_part(mtx compass-mtx)
if(COMPASS_MLIR)
  compass_part(mlir compass-mlir compass-opt compass-tune)
endif()

include(cmake/Layout.cmake)
include(cmake/Consumers.cmake)
compass_build_parts()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
